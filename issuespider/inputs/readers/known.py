"""The `known` option: another census, or a list of sites."""

from analysis.errors import UserError
from issuespider.inputs.seeds import read_urls


def read_known_sites(value: object) -> tuple[str, ...]:
    """Return the URLs in `value`, read as seeds. Raise `UserError` if there are none."""
    urls = read_urls(value, "known")
    if not urls:
        raise UserError("known holds no web address. Give a census directory, or a list of sites.")
    return urls
