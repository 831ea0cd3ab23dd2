"""The options of `issuespider serve`. No request can change them."""

from typing import Annotated

from msgspec import Meta, Struct

from issuespider.inputs.option_parser import validate_contact


class ServeOptions(Struct, frozen=True, kw_only=True):
    port: Annotated[int, Meta(ge=0, le=65535, description="The port; 0 takes a free one")] = 8642
    folder: Annotated[str, Meta(description="The directory of the crawls; by default crawls")] = ""
    browser: Annotated[bool, Meta(description="Open the first page in this desktop's browser")] = (
        True
    )
    host: Annotated[
        str, Meta(description="The address to listen on; any but loopback turns accounts on")
    ] = "127.0.0.1"
    url: Annotated[
        str, Meta(description="The address that users open; giving one turns accounts on")
    ] = ""
    open_archive: Annotated[bool, Meta(description="Share every new crawl with all users")] = False
    crawls_at_once: Annotated[int, Meta(ge=1, le=64, description="The rest wait in the queue")] = 3
    scrapyd: Annotated[
        str, Meta(description="The URL of a scrapyd to crawl on, which sees the same directory")
    ] = ""
    contact: Annotated[
        str, Meta(description="An e-mail address or URL for site owners, unless a user gives one")
    ] = ""
    allow_private: Annotated[
        bool, Meta(description="Let crawls reach loopback and private addresses")
    ] = False

    def __post_init__(self) -> None:
        validate_contact(self.contact)
