"""Loads a stored crawl as the result that exports are made from."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from analysis.modes.registry import MODES
from analysis.modes.topical.network import replay_selection
from analysis.options.actor_overrides import ActorsTable
from analysis.options.network import CrawlOptions, NetworkOptions
from analysis.options.topical import TopicalOptions
from analysis.postprocessing.seed_sensitivity import SeedSensitivity, compute_seed_sensitivity
from analysis.results.network import Network
from analysis.rules.site_rules import SiteRules, load_default_rules, merge_rules
from analysis.urls.scope import Scope
from exports.tables.crawl_result import Result
from exports.tables.engine import QueryEngine
from issuespider.storage.page_store import CrawlHeader, PageStore
from issuespider.storage.plan_replay import replay_plan
from issuespider.storage.result_directory import (
    load_valid_metadata,
    lock_tables,
    open_tables,
    stage_tables,
)
from issuespider.storage.result_schema import ResultMetadata, StoreState
from issuespider.storage.result_writer import build_metadata, write_tables
from issuespider.storage.stored_network import StoredNetwork


@contextmanager
def open_result(directory: Path) -> Iterator[Result]:
    """Yield the result of the finished crawl in `directory`, which is readable within the block.

    Missing, damaged or stale tables are rebuilt from the page store. If `directory` is not
    writable, they are built in a temporary directory.
    """
    header = PageStore.load_finished_header(directory)
    with closing(PageStore.open_path(directory)) as store:
        options = load_options(header)
        scope = build_scope(options, header.shipped_exclusions, header.shipped_rules)
        tables, metadata = _load_tables(header, options, scope, store)
        with closing(tables):
            network = StoredNetwork(tables, metadata, options, scope)
            yield _assemble_result(
                network, header, store, tables, metadata, network.load_seed_sensitivity
            )


def _load_tables(
    header: CrawlHeader, options: CrawlOptions, scope: Scope, store: PageStore
) -> tuple[QueryEngine, ResultMetadata]:
    directory, store_state = store.path.parent, _read_store_state(header, store)
    if metadata := load_valid_metadata(directory, store_state):
        return open_tables(directory, metadata), metadata
    with ExitStack() as stack:
        is_locked = False
        with suppress(OSError):  # the directory is read-only
            stack.enter_context(lock_tables(directory))
            is_locked = True
        if metadata := load_valid_metadata(directory, store_state):  # from the lock's last holder
            return open_tables(directory, metadata), metadata
        store.build_index(scope)
        network = replay_network(header, options, scope, store)
        sensitivity = compute_seed_sensitivity(network)
        if is_locked:
            with suppress(OSError):  # `result` is read-only or a file, or the disk is full
                return _save_tables(network, sensitivity, header, store, directory)
        return _save_temporary_tables(network, sensitivity, header, store)


def replay_network(
    header: CrawlHeader, options: CrawlOptions, scope: Scope, store: PageStore
) -> Network:
    """Return the network that `options` give on the pages in `store`."""
    if header.itinerary and isinstance(options, TopicalOptions):
        return replay_plan(replay_selection(options, scope, header.itinerary), scope, store)
    network: Network = replay_plan(MODES[header.mode].plan(options, scope), scope, store)
    return network


def load_options(header: CrawlHeader) -> NetworkOptions:
    """Return the options of the network crawl that `header` describes."""
    options = msgspec.convert(header.options, MODES[header.mode].options)
    assert isinstance(options, NetworkOptions)
    return options


def build_scope(
    options: CrawlOptions,
    default_exclusions: tuple[str, ...],
    default_rules: SiteRules | None = None,
) -> Scope:
    """Return the scope of `options`. `default_rules` defaults to those of its method version."""
    table = get_actors_table(options)
    default_rules = default_rules or load_default_rules(options.method_version)
    return Scope(
        options.sites,
        default_exclusions + options.exclude,
        table.splits,
        table.forced_out,
        rules=merge_rules(default_rules, options.site_rules),
        method_version=options.method_version,
        read_documents=bool(options.link_options and options.link_options.read_documents),
        captures=options.seeds,
    )


def get_actors_table(options: CrawlOptions) -> ActorsTable:
    return options.link_options.actors if options.link_options else ActorsTable()


def read_capture_period(header: CrawlHeader, store: PageStore) -> tuple[str, str] | None:
    """Return the ISO times of a replay's first and last capture, or None for a live crawl.

    They cover the whole `store`, so that a crawl and its analyses have the same dates.
    """
    times = (
        [page.time for page in store.iter_pages() if page.status and page.time]
        if header.archives
        else []
    )
    if not times:
        return None
    first_time, last_time = (
        datetime.fromtimestamp(int(time), UTC) for time in (min(times), max(times))
    )
    return first_time.isoformat(), last_time.isoformat()


def read_crawl_period(header: CrawlHeader, store: PageStore) -> tuple[str, str]:
    """Return the capture period of a replay's `store`, or else the start and end in `header`."""
    return read_capture_period(header, store) or (header.started, header.finished)


def store_result(network: Network, header: CrawlHeader, store: PageStore) -> Result:
    """Write the result tables of `network` next to `store`, and return its result.

    The tables are valid once `header`, with its `finished` time, is saved in `store`.
    """
    sensitivity = compute_seed_sensitivity(network)
    with lock_tables(store.path.parent):
        tables, metadata = _save_tables(network, sensitivity, header, store, store.path.parent)
    return _assemble_result(network, header, store, tables, metadata, lambda: sensitivity)


def build_result(network: Network, header: CrawlHeader, store: PageStore) -> Result:
    """Return the result of an unfinished crawl's `network`, `header` and `store`.

    Its tables are temporary, and it has no seed sensitivity.
    """
    tables, metadata = _save_temporary_tables(network, None, header, store)
    return _assemble_result(network, header, store, tables, metadata, lambda: None)


def _read_store_state(header: CrawlHeader, store: PageStore) -> StoreState:
    return StoreState(header.id, header.finished, header.retried, store.count_pages())


def _save_tables(
    network: Network,
    sensitivity: SeedSensitivity | None,
    header: CrawlHeader,
    store: PageStore,
    crawl_directory: Path,
) -> tuple[QueryEngine, ResultMetadata]:
    store_state, period = _read_store_state(header, store), read_capture_period(header, store)
    metadata = build_metadata(network, sensitivity, header, store_state, period)
    with stage_tables(crawl_directory, metadata) as staging_directory:
        write_tables(network, store.load_anchors, sensitivity, staging_directory)
    return open_tables(crawl_directory, metadata), metadata


def _save_temporary_tables(
    network: Network, sensitivity: SeedSensitivity | None, header: CrawlHeader, store: PageStore
) -> tuple[QueryEngine, ResultMetadata]:
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="issuespider-")))
        tables, metadata = _save_tables(network, sensitivity, header, store, directory)
        tables.resources.push(stack.pop_all())
    return tables, metadata


def _assemble_result(
    network: Network,
    header: CrawlHeader,
    store: PageStore,
    tables: QueryEngine,
    metadata: ResultMetadata,
    load_seed_sensitivity: Callable[[], SeedSensitivity | None],
) -> Result:
    capture_period = metadata.capture_period
    started, finished = capture_period or (header.started, header.finished)
    return Result(
        network=network,
        mode=MODES[header.mode],
        title=header.title,
        legend=header.legend,
        started=started,
        finished=finished,
        version=header.version,
        user_agent=header.user_agent,
        delay=header.delay,
        robots_obeyed=header.robots_obeyed,
        unusable_seed_lines=header.unusable_seed_lines,
        read_page=store.load_page,
        tables=tables,
        load_seed_sensitivity=load_seed_sensitivity,
        archives=header.archives,
        analysed=header.analysed,
        replayed=header.started if capture_period else "",
        retried=header.retried,
        renders_shells=header.renders_shells,
    )
