"""Commands after a kill, on a damaged store, and with titles that resemble each other."""

import shutil
import signal

import pytest

from issuespider.storage.crawl_directory import build_directory_name
from tests.support.http_server import MockWebServer, make_page, wait_until
from tests.support.process_runner import Process, run_cli, run_crawl
from tests.support.sample_sites import generate_random_web

PAGES, SEEDS = generate_random_web()
PAGE_SIZE = 4096


@pytest.fixture(scope="module")
def finished_crawl(tmp_path_factory):
    with MockWebServer(PAGES) as web:
        return run_crawl(
            "colink", tmp_path_factory.mktemp("crawl"), proxy=web.proxy, seeds=SEEDS
        ).out


@pytest.fixture
def directory(finished_crawl, out):
    return shutil.copytree(finished_crawl, out)


@pytest.mark.parametrize(
    ("arguments", "first_file", "last_file", "signal_number"),
    [
        (["export", "."], "exports/**/*.csv", "exports/*.xlsx", signal.SIGKILL),
        (
            ["compare", ".", ".", "--pictures=svg"],
            "comparison/**/ranks.csv",
            "comparison/map-2.svg",
            signal.SIGTERM,
        ),
        (
            ["analyse", ".", "--title=B", "--depth=1"],
            "analyses/B/crawl.sqlite",
            "analyses/B/report.html",
            signal.SIGHUP,
        ),
    ],
    ids=["export", "compare", "analyse"],
)
def test_a_killed_command_completes_when_run_again(
    directory, arguments, first_file, last_file, signal_number
):
    process = Process(["issuespider", *arguments], cwd=directory)
    wait_until(lambda: any(directory.glob(first_file)))
    process.send_signal(signal_number)
    assert process.wait_for_result().exit_code == -signal_number
    run_cli(*arguments, cwd=directory)
    assert any(directory.glob(last_file))
    assert not [*directory.rglob(".draft*"), *directory.rglob("*staging*")]


def zero_block(content, block_index):
    start = block_index * PAGE_SIZE
    return content[:start] + bytes(PAGE_SIZE) + content[start + PAGE_SIZE :]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-100],
        lambda content: zero_block(content, 0),
        lambda content: zero_block(content, 1),
        lambda content: zero_block(content, len(content) // PAGE_SIZE - 3),
    ],
    ids=["empty", "halved", "truncated", "file header", "crawl header", "pages"],
)
def test_corrupt_store_error_lists_the_intact_results(directory, corrupt):
    store = directory / "crawl.sqlite"
    store.write_bytes(corrupt(store.read_bytes()))
    shutil.rmtree(directory / "result")  # so that export reads the page records
    files = {path: path.read_bytes() for path in directory.iterdir()}
    for command in ("export", "analyse"):
        message = run_cli(command, directory, expect=2).stderr
        assert message.startswith(f"Error: {store} is damaged")
        assert "still stand: report.html, actors.csv" in message
    run_crawl("colink", directory, seeds=SEEDS, proxy="http://127.0.0.1:9", expect=2)
    assert {path: path.read_bytes() for path in directory.iterdir() if path.is_file()} == files


def test_titles_that_give_one_name_get_separate_directories(web, tmp_path):
    web.pages = {"a.org/": make_page()}
    options = {"seeds": "a.org", "proxy": web.proxy, "settings": {"CRAWLS_DIR": tmp_path}}
    titles = [f"{'Offshore wind farms ' * 4}{year}" for year in (2026, 2027)]
    for title in titles:
        run_crawl("snowball", None, title=title, **options)
    assert len(list(tmp_path.glob("Offshore*/report.html"))) == 2
    assert (
        "finished crawl" in run_crawl("snowball", None, title=titles[1], expect=2, **options).stderr
    )


def test_a_directory_name_keeps_combining_marks():
    assert [build_directory_name(title) for title in ("किसान", "कासिन", "../a: b")] == [
        "किसान",
        "कासिन",
        "a-b",
    ]


def test_analyse_describes_the_options_of_networks():
    help_text = " ".join(run_cli("analyse", "--help").stdout.split())
    assert "Levels fetched in a site; start pages are the first" in help_text
    assert "Store each page's main text" in help_text
