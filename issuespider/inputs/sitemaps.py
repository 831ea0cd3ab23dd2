"""Read the URLs of an XML sitemap that a user gives as a file."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from analysis.errors import UserError

_SITEMAP_START = re.compile(
    r"(?:\s++|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>]*+>)*+(?=<(?:\w++:)?(?:urlset|sitemapindex)[\s>/])",
    re.DOTALL,
)
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w++;)", re.DOTALL)


def is_sitemap(text: str) -> bool:
    """Return whether `text` starts like a sitemap or a sitemap index."""
    return _SITEMAP_START.match(text) is not None


def read_locations(text: str) -> Iterator[str]:
    """Yield the `<loc>` of each entry in the sitemap `text`, but not those of its extensions."""
    # Generators often leave the ampersands of a query unescaped.
    text = _BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text.strip())
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise UserError(f"The sitemap is not well-formed XML: {error}.") from error
    namespace = "".join(root.tag.rpartition("}")[:2])
    for entry in root:
        yield entry.findtext(f"{namespace}loc", "").strip()
