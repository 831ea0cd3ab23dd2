"""The stored records of the pages that a topical crawl selected and scored."""

from msgspec import Struct


class SelectedPage(Struct, array_like=True, gc=False):
    """A selected page and its scores."""

    url: str
    wave: int
    level: int
    is_budgeted: bool = False  # false if robots.txt disallowed it
    read: str = ""  # the stored URL of its final page, if that was read and is new
    relevance: float = 0
    similarity: float = 0


class SelectionLog(Struct):
    """Lets a crawl be replayed without its strategy, which may be user code."""

    stops: list[SelectedPage]
    terms: tuple[str, ...] = ()  # the most distinctive terms of the relevant pages
    passed_over: dict[str, int] = {}  # counts of skipped pages, by reason
    traps: dict[str, str] = {}  # by first URL, the kind of crawler trap
