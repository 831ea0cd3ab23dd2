"""Run the manual's examples unchanged, with fixtures for the files and sites that they use."""

import gzip
import re
import shutil
import ssl
import subprocess
import tarfile

import pytest
import trustme

from tests.issuespider.tools.training.test_corpora import write_model
from tests.support.http_server import MockWebServer, make_page
from tests.support.process_runner import BIN, ROOT, build_environment, run_crawl
from tests.support.sample_texts import SENTENCES, write_training_directories

CODE_BLOCK_PATTERN = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    path
    for path in sorted((ROOT / "docs").glob("*.md"))
    if CODE_BLOCK_PATTERN.search(path.read_text())
]
HOSTS = ["a.org", "b.org", "c.org", "d.org", "a.blogfa.com", "iana.org", "example.org"]
SEEDS = HOSTS[:3]
# Wraps each command and adds only these options, to avoid delays and DNS lookups.
WRAPPER_SCRIPT = """#!/bin/sh
case $1 in
  crawl) set -- "$@" -a delay=0 -a allow_private=true ;;
  colink|snowball|interactor|census|sample|audit|check|harvest|evaluate)
    set -- "$@" --delay=0 --allow-private ;;
esac
exec {} "$@"
"""


@pytest.fixture(scope="module")
def web_server():
    text = f'<meta name="generator" content="WordPress"><p>wind {SENTENCES["fa"] * 3}'
    html = make_page(*(f"http://{host}/" for host in HOSTS)) + text
    with MockWebServer({f"{host}/*": html for host in HOSTS}) as web:
        web.tunnel_tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        trustme.CA().issue_cert(*HOSTS).configure_cert(web.tunnel_tls)
        yield web


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory, web_server):
    directory = tmp_path_factory.mktemp("template")
    targets = [f"http://{host}/" for host in HOSTS[2:]]
    files = {
        "seeds.txt": "\n".join(SEEDS),
        "notes.md": f"See {', '.join(SEEDS)}.",
        "results.html": make_page(*(f"http://{seed}/" for seed in SEEDS)),
        "countries.csv": "site,country\na.org,Kenya",
        "links.csv": "source,target\nhttp://a.org/,http://c.org/",
        "all-c.tsv": "1\tScience/Biology/Botany/Trees\t5\tTrees\n",
        "all-s.tsv": "".join(f"{url}\tTrees\tOn trees\t1\n" for url in targets),
    }
    for name, content in files.items():
        (directory / name).write_text(content)
    with tarfile.open(directory / "curlie-rdf-all.tar.gz", "w:gz") as archive:
        for name in ("all-c.tsv", "all-s.tsv"):
            archive.add(directory / name, name)
    dump = "".join(
        f'<ExternalPage about="{url}"><d:Title>Wind</d:Title>'
        "<topic>Top/Science/Biology/Botany</topic></ExternalPage>\n"
        for url in targets
    )
    (directory / "content.rdf.u8.gz").write_bytes(gzip.compress(f"<RDF>\n{dump}</RDF>".encode()))
    pages = write_training_directories(directory / "pages")
    (pages / "yes").rename(pages / "politics")
    (pages / "no").rename(pages / "other")

    common_options = {"proxy": web_server.proxy, "seeds": SEEDS}
    crawl_directory = run_crawl(
        "colink", directory / "crawls/wind", record="true", **common_options
    ).out
    for name in ("demo", "spring", "science"):
        shutil.copytree(crawl_directory, directory / "crawls" / name)
    shutil.copytree(crawl_directory, directory / "archives")
    model = write_model(tmp_path_factory.mktemp("model") / "wind.json", "wind")
    run_crawl("census", directory / "crawls/blogs", model=model, **common_options)
    (directory / "bin").mkdir()
    for name in ("issuespider", "scrapy"):
        (directory / "bin" / name).write_text(WRAPPER_SCRIPT.format(BIN / name))
        (directory / "bin" / name).chmod(0o755)
    return directory


def prepare_directory(name, directory):
    """Create the input files that page `name` assumes, and delete those that it writes itself."""
    if name in ("topics", "evaluating"):
        (directory / "seeds.txt").unlink()
    if name == "evaluating":
        headers = [f"START({n}): http://a.org/\nKEYWORDS({n}): wind\n" for n in range(5)]
        for file, depth, url in (("targets.txt", "_0", "c.org"), ("seeds.txt", "", "a.org")):
            entry = "{1}DESCRIPTION({0}{2}): wind\nURLs({0}{2}):\nhttp://{3}/\n"
            entries = (entry.format(n, header, depth, url) for n, header in enumerate(headers))
            (directory / file).write_text("".join(entries))
        (directory / "mine.py").write_text(
            dict(read_code_blocks(ROOT / "docs/topical.md"))["python"]
        )
    if name == "census":
        write_model(directory / "politics.json", "wind")


def read_code_blocks(path):
    return CODE_BLOCK_PATTERN.findall(path.read_text())


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_documented_examples_exit_successfully(path, template_directory, web_server, tmp_path):
    directory = shutil.copytree(template_directory, tmp_path / "examples")
    prepare_directory(path.stem, directory)
    env = build_environment(web_server.proxy, SCRAPY_SETTINGS_MODULE="issuespider.settings")
    env["PATH"] = f"{directory / 'bin'}:{BIN}:{env['PATH']}"
    for language, code in read_code_blocks(path):
        if language == "python":
            (directory / "mine.py").write_text(code)
            code = "python mine.py"
        if "--render" in code and not shutil.which("chromium"):
            pytest.skip("Chromium is not installed")
        run = subprocess.run(["bash", "-ec", code], cwd=directory, env=env, capture_output=True)
        assert run.returncode == 0, code + run.stderr.decode()
