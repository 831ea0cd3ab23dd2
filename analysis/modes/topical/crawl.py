"""The topical crawl: fetches the seeds, then the pages that a strategy selects, to `max_pages`."""

from collections.abc import Iterable
from itertools import islice
from time import thread_time

from analysis.errors import NoSeedReachedError
from analysis.links.forced_actors import add_forced_starts
from analysis.modes.topical.corpus import Corpus
from analysis.modes.topical.fetched_page import TokenizedPage, tokenize_page
from analysis.modes.topical.page_scheduler import PageScheduler
from analysis.modes.topical.relevance import RelevanceModel
from analysis.modes.topical.strategies import BUILT_IN_STRATEGIES
from analysis.modes.topical.strategies.interface import StrategyContext, StrategyFactory
from analysis.modes.topical.topic import Topic
from analysis.options.topical import TopicalOptions
from analysis.results.topical import SelectedPage, SelectionLog
from analysis.traversal.crawl_plan import Plan
from analysis.urls.canonicalization import Address
from analysis.urls.scope import Scope

_MAX_TOP_TERMS = 30


class TopicalCrawl:
    def __init__(
        self, options: TopicalOptions, scope: Scope, strategy_factory: StrategyFactory | None = None
    ) -> None:
        self.scheduler = PageScheduler(options, scope)
        self.selected_pages: list[SelectedPage] = []
        self.seconds: list[float] = []  # the strategy's cumulative CPU time, by selected page
        corpus = Corpus()
        topic = Topic(options, corpus)
        relevance = RelevanceModel(topic, corpus)
        self._context = StrategyContext(options, topic, corpus, relevance, self.scheduler.frontier)
        self._strategy_factory = strategy_factory or BUILT_IN_STRATEGIES[options.strategy]
        self._seconds = 0.0
        self._batch_count = 0

    def run(self) -> Plan[None]:
        scheduler, options = self.scheduler, self._context.options
        collector = scheduler.collector
        examples = list(map(collector.scope.get_address, options.examples.urls))
        start_pages = yield from self._fetch_pages(
            self._claim_start_pages([*examples, *add_forced_starts(collector, collector.seeds)])
        )
        example_ids = {scheduler.frontier.add_page(example, 0) for example in examples}
        for page in start_pages:
            if page.page_id in example_ids:
                self._context.topic.extend_description(f"{page.page.title}\n{page.page.text}")
        if not start_pages:
            collector.require_reachable_seed()
            return
        if not self._context.topic.bag.terms.any():
            raise NoSeedReachedError(
                "The topic has no words: no example could be read, and numbers and single "
                "letters do not count. Give keywords or a description."
            )
        strategy = self._strategy_factory(self._context)
        pages = start_pages
        while remaining_pages := options.max_pages - scheduler.used_page_count:
            start_time = thread_time()
            for page in pages:
                strategy.process_page(page)
            selected_ids = strategy.select_pages(remaining_pages)
            self._seconds += thread_time() - start_time
            if not selected_ids:
                break
            pages = yield from self._fetch_pages(selected_ids)

    def build_selection_log(self) -> SelectionLog:
        """Return the selected pages, scored with the final relevance profile."""
        relevance = self._context.relevance
        if self._context.corpus.page_count:
            relevance.fit_profile()
        read_pages = (selected for selected in self.selected_pages if selected.read)
        page_scores = zip(read_pages, relevance.page_scores, relevance.similarities, strict=True)
        for selected, *scores in page_scores:
            selected.relevance, selected.similarity = (round(float(score), 4) for score in scores)
        terms = relevance.list_top_terms(_MAX_TOP_TERMS)
        skipped_counts = dict(self.scheduler.frontier.skipped_counts)
        traps = self.scheduler.trap_detector.kinds_by_url
        return SelectionLog(self.selected_pages, terms, skipped_counts, traps)

    def _claim_start_pages(self, starts: Iterable[Address]) -> list[int]:
        frontier = self.scheduler.frontier
        page_ids = [frontier.add_page(start, 0) for start in starts]
        return list(islice(filter(frontier.claim_page, page_ids), self._context.options.max_pages))

    def _fetch_pages(self, page_ids: list[int]) -> Plan[list[TokenizedPage]]:
        scheduler, frontier = self.scheduler, self.scheduler.frontier
        self._batch_count += 1
        selected_pages = [
            SelectedPage(frontier.get_url(page_id), self._batch_count, frontier.levels[page_id])
            for page_id in page_ids
        ]
        self.selected_pages += selected_pages
        self.seconds += [self._seconds] * len(selected_pages)
        pages = []
        for index, step in (yield from scheduler.fetch_batch(selected_pages)).items():
            selected_pages[index].read = step.page.url
            links, targets, closed_ids = scheduler.enqueue_links(step, selected_pages[index].level)
            page_id, corpus = page_ids[index], self._context.corpus
            pages.append(tokenize_page(page_id, step.page, links, targets, corpus, closed_ids))
            self._context.relevance.add_page(pages[-1])
        return pages
