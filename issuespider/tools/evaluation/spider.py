"""The spider that coordinates an evaluation.

It is outside `spiders/` so that only the command can start it, as strategies may be code to import.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler

from analysis.errors import NoSeedReachedError, UserError
from analysis.evaluation.benchmark import Benchmark, TopicRun
from analysis.evaluation.findings import Evaluation
from analysis.evaluation.measures import compute_curves, list_measurement_points
from analysis.evaluation.options import EvaluationOptions
from analysis.modes.registry import TOPICAL
from analysis.options.network import NetworkOptions
from exports.output.wording import format_count
from exports.reports.evaluation import EvaluationMetadata, write_evaluation
from exports.reports.evaluation_tables import build_summary_rows, format_summary_heading
from issuespider.coordinator.crawl_runner import run_crawl
from issuespider.runtime.spider_runner import build_project_settings, run_spider
from issuespider.runtime.terminal import print_message, print_table
from issuespider.spiders.coordinator import CoordinatorSpider
from issuespider.storage.page_store import get_timestamp
from issuespider.tools.evaluation.cache import EvaluationCache
from issuespider.tools.evaluation.choices import read_strategy_configs, select_topics
from issuespider.tools.evaluation.progress import BenchmarkProgress
from issuespider.tools.topic_generation.formats import read_topics


def run_evaluation(
    options: EvaluationOptions, crawl_options: Mapping[str, Any], settings: Mapping[str, str]
) -> int:
    """Evaluate with `options`, `crawl_options` and `settings`. Return its exit code."""
    configs = read_strategy_configs(options.strategies)
    topics = read_topics(Path(options.targets).expanduser(), Path(options.seeds).expanduser())
    topics = select_topics(topics, options.topics)
    return run_spider(
        EvaluationSpider,
        build_project_settings(settings),
        benchmark=Benchmark(topics, configs, options),
        seeds=[seed for topic in topics for seed in topic.seeds],
        max_pages=options.max_pages,
        keep_text=True,
        title=options.title,
        out=options.out,
        **crawl_options,
    ).exit_code


class EvaluationSpider(CoordinatorSpider):
    mode = TOPICAL._replace(
        name="evaluate", label="Evaluation", options=NetworkOptions, batch_unit=""
    )
    name = mode.name
    crawl_class = EvaluationCache
    crawl: EvaluationCache
    _benchmark: Benchmark

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **options: Any) -> Self:
        benchmark = options.pop("benchmark")
        spider = super().from_crawler(crawler, *args, **options)
        spider._benchmark = benchmark
        return spider

    async def run_task(self) -> None:
        cache, benchmark, start_time = self.crawl, self._benchmark, get_timestamp()
        assert isinstance(cache.options, NetworkOptions)
        self.print_start_message()
        plan = benchmark.run(cache.options, cache.scope)
        topic_runs = await run_crawl(
            self.crawler, self.item_queue, cache, plan, BenchmarkProgress(benchmark)
        )
        self._report_skipped_topics()
        evaluation = await self._measure_runs(topic_runs)
        header = cache.header
        header.finished = get_timestamp()
        metadata = EvaluationMetadata(
            header.title, start_time, header.finished, header.started, cache.worker_config.version
        )
        output_directory = cache.create_results_directory()
        write_evaluation(evaluation, benchmark.options, cache.options, metadata, output_directory)
        self._is_done = True
        with suppress(BrokenPipeError):
            print(f"\n{format_summary_heading(evaluation)}\n")
            print_table(build_summary_rows(evaluation, evaluation.depths[-1]))
            print(f"\nReport: {(output_directory / 'report.html').resolve()}")

    def print_start_message(self) -> None:
        benchmark, cache = self._benchmark, self.crawl
        page_count_text = format_count(cache.store.page_count, "page")
        print_message(
            f"Evaluating {', '.join(config.name for config in benchmark.strategy_configs)} on "
            f"{format_count(len(benchmark.topics), 'topic')}, in {cache.directory}."
            + f" Using the {page_count_text} stored there."
            * cache.is_resumed
        )

    def format_resume_command(self) -> str:
        return "Stopped, with its pages kept. To go on, run the same command."

    def _report_skipped_topics(self) -> None:
        skipped_topics = sorted(self._benchmark.skipped_topics.items())
        if len(skipped_topics) == len(self._benchmark.topics):
            # `NoSeedReachedError` deletes the store, which would lose an earlier run's pages.
            error_class = UserError if self.crawl.is_resumed else NoSeedReachedError
            raise error_class("No topic could be crawled. Topic {}: {}".format(*skipped_topics[0]))
        for topic_id, reason in skipped_topics:
            print_message(f"Left out, topic {topic_id}: {reason}")

    async def _measure_runs(self, topic_runs: list[TopicRun]) -> Evaluation:
        benchmark = self._benchmark
        names = [config.name for config in benchmark.strategy_configs]
        points = list_measurement_points(benchmark.options.max_pages)
        depth_count = max(len(topic_run.topic.targets) for topic_run in topic_runs)
        print_message("Measuring the crawls.")
        curves = []
        for topic_run in topic_runs:
            curves.append(
                compute_curves(topic_run, names, depth_count, points, self.crawl.store.load_page)
            )
            await asyncio.sleep(0)  # lets the event loop handle Ctrl-C
        return Evaluation(names, points, topic_runs, curves, benchmark.skipped_topics)
