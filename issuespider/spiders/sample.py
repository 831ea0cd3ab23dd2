from typing import TextIO

from analysis.modes.registry import SAMPLE
from analysis.results.sample import Sample
from exports.reports.population.summaries import summarize_sample
from issuespider.spiders.coordinator import CoordinatorSpider
from issuespider.storage.result_loader import read_crawl_period


class SampleSpider(CoordinatorSpider):
    mode = SAMPLE
    name = mode.name

    def write_outputs(self, sample: Sample) -> None:
        from exports.reports.population.sample import write_sample  # slow to import

        self._sample = sample
        header = self.crawl.header
        period = read_crawl_period(header, self.crawl.store)
        metadata = header.title, *period, header.version
        write_sample(sample, self.crawl.options, *metadata, self.crawl.directory)

    def print_result_summary(self, stream: TextIO) -> None:
        print("", *summarize_sample(self._sample), "", sep="\n", file=stream)
