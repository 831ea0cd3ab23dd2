import threading
import time

from tests.support.http_server import make_page
from tests.support.network_servers import list_requested_paths
from tests.support.process_runner import run_crawl


def make_stalling_handler(start=b"", repeated_bytes=b""):
    def write_response(request):
        request.wfile.write(start)
        while repeated_bytes:
            request.wfile.write(repeated_bytes)
            time.sleep(0.1)
        request.rfile.read()  # until the crawler disconnects

    return write_response


def test_stalled_and_slow_responses_time_out_after_two_attempts(web, out):
    web.pages = {
        "silent.localhost/": make_stalling_handler(),
        "silent-robots.localhost/robots.txt": make_stalling_handler(),
        "silent-body.localhost/": make_stalling_handler(b"HTTP/1.1 200 OK\r\n\r\n<p>"),
        "dripping-header.localhost/": make_stalling_handler(b"HTTP/1.1 200 OK\r\nX: ", b"x"),
        "dripping-body.localhost/": make_stalling_handler(b"HTTP/1.1 200 OK\r\n\r\n", b"x"),
        "dripping-hints.localhost/": make_stalling_handler(
            repeated_bytes=b"HTTP/1.1 102 Processing\r\n\r\n"
        ),
    }
    stalling_urls = list(web.pages)
    web.pages["fine.localhost/"] = make_page()
    urls = [web.get_url(address.partition("/")[0]) for address in web.pages]
    run = run_crawl("interactor", out, seeds=urls, settings={"DOWNLOAD_TIMEOUT": 3})
    assert [run.pages[url]["outcome"] for url in urls] == ["timed out"] * len(stalling_urls) + [
        "read"
    ]
    assert [web.count_requests()[address] for address in stalling_urls] == [2] * len(stalling_urls)


def test_stalled_hosts_do_not_block_another_host(web, out):
    """The stalled hosts respond only after the other site's last page is requested."""
    other_is_read = threading.Event()
    stalled_hosts = [f"a{index}.test" for index in range(100)]
    web.pages = {
        f"{host}/": lambda _: other_is_read.wait(100) and make_page() for host in stalled_hosts
    } | {
        "z.test/": make_page(*(f"/{index}" for index in range(10))),
        "z.test/9": lambda _: other_is_read.set() or make_page(),
    }
    urls = [f"http://{host}/" for host in [*stalled_hosts, "z.test"]]
    run = run_crawl("interactor", out, proxy=web.proxy, seeds=urls)
    assert {run.pages[url]["outcome"] for url in urls} == {"read"}
    assert all(list_requested_paths(web, host) == ["/robots.txt", "/"] for host in stalled_hosts)
