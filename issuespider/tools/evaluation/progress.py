"""The progress display of an evaluation."""

from analysis.evaluation.benchmark import Benchmark
from analysis.traversal.crawl_plan import Batch
from analysis.traversal.site_traversal import Visit
from issuespider.runtime.progress import Progress, RateCounter, format_duration


class BenchmarkProgress(Progress):
    """Counts the page budget of all crawls, in `site_count` and `completed_site_count`."""

    def __init__(self, benchmark: Benchmark) -> None:
        super().__init__(delay=0)
        self._benchmark = benchmark
        self._selection_rate = RateCounter()
        self.site_count = benchmark.crawl_count * benchmark.options.max_pages

    def begin_batch(self, batch: Batch) -> None:
        self.completed_site_count = self._selection_rate.count = self._benchmark.finished_page_count

    def count_page(self, site: str, pending_count: int) -> None:
        super().count_page("", 0)

    def finish_visit(self, visit: Visit) -> None:
        """Do nothing: `visit` may serve several crawls, so the benchmark counts the pages."""

    def format_line(self) -> str:
        benchmark, rate = self._benchmark, self._selection_rate.measure_rate()
        remaining_text = (
            f"about {format_duration((self.site_count - self.completed_site_count) / rate)} left"
            if rate
            else ""
        )
        if benchmark.finished_crawl_count == benchmark.crawl_count:
            remaining_text = "finding where the targets lead"
        parts = (
            f"{benchmark.finished_crawl_count:,} of {benchmark.crawl_count:,} crawls done",
            f"{self.page_counter.count:,} pages stored",
            self.error_message or remaining_text,
        )
        return ", ".join(filter(None, parts))
