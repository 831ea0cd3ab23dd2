"""Rejects loopback, private and link-local IP addresses."""

import errno
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

PRIVATE_ADDRESS_MESSAGE = "a loopback or private address; set allow_private=true to permit it"

# RFC 6761, 6762 and 8375, and ICANN's name for private use.
_PRIVATE_SUFFIXES = (".localhost", ".local", ".home.arpa", ".internal")
_NAT64 = ip_network("64:ff9b::/96")


class PrivateAddressError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EACCES, PRIVATE_ADDRESS_MESSAGE)


def require_public_address(text: str) -> None:
    """Raise PrivateAddressError unless the IP address `text` is public."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address.is_site_local:
            raise PrivateAddressError
        if address in _NAT64:
            address = IPv4Address(address.packed[-4:])
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    if not address.is_global or address.is_multicast or address.is_reserved:
        raise PrivateAddressError


def require_public_name(name: str) -> None:
    """Raise PrivateAddressError if the host `name` is reserved for private networks."""
    name = name.rstrip(".")
    if "." not in name or name.endswith(_PRIVATE_SUFFIXES):
        raise PrivateAddressError


def create_public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Return a socket for `address_info`, a resolved address, or raise PrivateAddressError."""
    family, socket_type, protocol, _, address = address_info
    require_public_address(address[0])
    return socket.socket(family, socket_type, protocol)
