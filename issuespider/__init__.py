"""Map who links to whom on the web."""

from os import PathLike

TYPE_CHECKING = False  # importing `typing` would take longer than all the rest
if TYPE_CHECKING:
    from pathlib import Path

    from issuespider.api import CrawlResult

__version__ = "0.2.0"


def open_crawl(path: str | PathLike[str]) -> CrawlResult:
    """Open a finished crawl's directory as pandas tables and a networkx graph."""
    from issuespider.api import CrawlResult

    return CrawlResult(path)


def write_report(path: str | PathLike[str], *, strategy: str | None = None) -> Path:
    """Write a provisional report and tables for the stopped or running crawl at `path`.

    Return the path of that report, or of the final one if the crawl has finished. `strategy`
    names a topical crawl's custom strategy again.
    """
    from pathlib import Path

    from issuespider.provisional import report

    return report.write_report(Path(path).expanduser(), strategy).path
