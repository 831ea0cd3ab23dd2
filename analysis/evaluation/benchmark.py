"""Run every strategy on every topic, as one plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import asdict, replace

from analysis.errors import NoSeedReachedError
from analysis.evaluation.options import EvaluationOptions
from analysis.evaluation.round_robin import run_round_robin
from analysis.evaluation.targets import TargetPages, resolve_targets
from analysis.evaluation.topic_generation.topic import Topic
from analysis.evaluation.trace import Trace
from analysis.modes.topical.crawl import TopicalCrawl
from analysis.modes.topical.strategies.interface import StrategyFactory
from analysis.options.network import NetworkOptions
from analysis.options.population import NO_CEILING
from analysis.options.topical import TopicalOptions
from analysis.traversal.crawl_plan import Plan
from analysis.urls.scope import Scope


class StrategyConfig(NamedTuple):
    strategy: str
    batch: int
    factory: StrategyFactory

    @property
    def name(self) -> str:
        return self.strategy if self.batch == 1 else f"{self.strategy}:{self.batch}"


@dataclass
class TopicRun:
    """The crawls of one topic."""

    topic: Topic
    targets: TargetPages
    traces: dict[str, Trace] = field(default_factory=dict)  # by `StrategyConfig.name`


class Benchmark:
    def __init__(
        self,
        topics: Sequence[Topic],
        strategy_configs: Sequence[StrategyConfig],
        options: EvaluationOptions,
    ) -> None:
        self.topics, self.strategy_configs, self.options = topics, strategy_configs, options
        self.skipped_topics: dict[int, str] = {}  # the error by topic id, if no seed was reached
        self.crawl_count = len(topics) * len(strategy_configs)
        self.finished_crawl_count = 0
        self._running_crawls: set[TopicalCrawl] = set()

    @property
    def finished_page_count(self) -> int:
        """The pages used by running crawls, plus the whole budget of finished ones."""
        running_page_count = sum(crawl.scheduler.used_page_count for crawl in self._running_crawls)
        return self.finished_crawl_count * self.options.max_pages + running_page_count

    def run(self, base_options: NetworkOptions, scope: Scope) -> Plan[list[TopicRun]]:
        """Crawl each topic with each strategy under `base_options`, and return the topic runs."""
        topic_runs = [TopicRun(topic, TargetPages(scope)) for topic in self.topics]
        concurrency = self.options.crawls_at_once
        crawl_plans = (
            self._run_crawl(run, config, base_options, scope)
            for run in topic_runs
            for config in self.strategy_configs
        )
        yield from run_round_robin(crawl_plans, concurrency)
        topic_runs = [run for run in topic_runs if run.topic.topic_id not in self.skipped_topics]
        # Targets are fetched last, so that the request order cannot reveal them to a crawl.
        target_plans = (self._resolve_targets(run, base_options, scope) for run in topic_runs)
        yield from run_round_robin(target_plans, concurrency)
        return topic_runs

    def _build_options(
        self, topic: Topic, config: StrategyConfig, base_options: NetworkOptions
    ) -> TopicalOptions:
        """Return the crawl options, which are all that a strategy receives about `topic`."""
        return TopicalOptions(
            **asdict(replace(base_options, seeds=topic.seeds, depth=NO_CEILING)),
            keywords=(topic.keywords,),
            description="" if self.options.keywords_only else topic.description,
            strategy=config.strategy,
            batch=config.batch,
            random_seed=self.options.random_seed,
        )

    def _run_crawl(
        self, run: TopicRun, config: StrategyConfig, base_options: NetworkOptions, scope: Scope
    ) -> Plan[None]:
        options = self._build_options(run.topic, config, base_options)
        crawl = TopicalCrawl(options, scope, config.factory)
        self._running_crawls.add(crawl)
        try:
            yield from crawl.run()
            run.traces[config.name] = Trace.build_from_crawl(crawl)
        except NoSeedReachedError as error:  # precedes any selection, so all strategies raise it
            self.skipped_topics[run.topic.topic_id] = str(error)
        self._running_crawls.remove(crawl)
        self.finished_crawl_count += 1

    def _resolve_targets(
        self, run: TopicRun, base_options: NetworkOptions, scope: Scope
    ) -> Plan[None]:
        options = self._build_options(run.topic, self.strategy_configs[0], base_options)
        run.targets = yield from resolve_targets(run.topic.targets, options, scope)
