from typing import TextIO

from analysis.modes.registry import CENSUS
from exports.reports.population.summaries import summarize_census
from issuespider.spiders.network import NetworkSpider


class CensusSpider(NetworkSpider):
    mode = CENSUS
    name = mode.name

    def print_result_summary(self, stream: TextIO) -> None:
        super().print_result_summary(stream)
        if population := self._result.network.population:
            print(*summarize_census(population), sep="\n", end="\n\n", file=stream)
