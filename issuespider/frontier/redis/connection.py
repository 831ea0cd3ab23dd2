"""An asynchronous client from scrapy-redis's settings, and error messages without passwords."""

from urllib.parse import urlsplit

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, NoPermissionError, RedisError
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from analysis.errors import UserError
from analysis.text.sanitization import sanitize_line

REDIS_ERRORS = RedisError, OSError

_INVALID_URL_MESSAGE = (
    "REDIS_URL must look like redis://host, redis://:password@host:6379/0 or rediss://host. "
    "In a password, write / ? # @ as %2F %3F %23 %40."
)


def configure_client(settings: BaseSettings, client_name: str | None = None) -> None:
    """Validate REDIS_URL, and configure `settings` for an asyncio client named `client_name`."""
    url = settings["REDIS_URL"]
    if not url:
        raise UserError("No Redis URL: set -s REDIS_URL=redis://host or ISSUESPIDER_REDIS_URL.")
    client_parameters = {
        "redis_cls": Redis,
        "protocol": 2,
        "client_name": client_name,
        "socket_timeout": 10,
        "socket_connect_timeout": 5,
        # A command whose response was lost may have run, so it is never resent.
        "retry_on_timeout": False,
        "retry": Retry(NoBackoff(), 0),
    }
    settings.set("REDIS_PARAMS", settings.getdict("REDIS_PARAMS") | client_parameters, "cmdline")
    settings.set("REDIS_DECODE_RESPONSES", False, "cmdline")
    try:
        parts = urlsplit(url)
        if parts.scheme != "unix" and ("@" in parts.path + parts.fragment or not parts.hostname):
            raise ValueError
        create_client(settings).connection_pool.make_connection()  # type: ignore[no-untyped-call]
    except ValueError, TypeError, RedisError:
        raise UserError(_INVALID_URL_MESSAGE) from None  # the cause may quote the password


def create_client(settings: BaseSettings) -> Redis:
    client: Redis = get_redis_from_settings(settings)
    return client


def format_address(client: Redis) -> str:
    parameters = client.connection_pool.connection_kwargs
    return str(parameters.get("path") or f"{parameters.get('host')}:{parameters.get('port', 6379)}")


def is_permanent_error(error: BaseException) -> bool:
    """Return whether `error` is a certificate or authorization error, which no retry fixes."""
    is_certificate_error = "CERTIFICATE_VERIFY_FAILED" in str(error)
    return is_certificate_error or isinstance(error, AuthenticationError | NoPermissionError)


def describe_error(client: Redis, error: BaseException) -> str:
    address = format_address(client)
    if isinstance(error, AuthenticationError):
        return f"Redis at {address} refused the login. Check the password in REDIS_URL."
    return f"Redis at {address} cannot be used: {sanitize_line(str(error)).rstrip('.')}."
