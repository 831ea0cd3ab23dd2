"""Pages that try to reach a loopback port of the test's own, or to crash the browser."""

import select
import socket

import pytest

from tests.support.http_server import MockResponse, MockWebServer, make_redirect
from tests.support.network_servers import NameServer
from tests.support.process_runner import run_crawl
from tests.support.scripted_pages import (
    get_linked_hosts,
    load_stored_pages,
    make_script_response,
    make_scripted_page,
    needs_chromium,
)

pytestmark = needs_chromium

LONG_RENDER_TIMEOUT = {"RENDER_TIMEOUT": 60}
REQUEST_SCRIPT = """
const host = 'ADDRESS', url = `http://${host}/`;
const addTag = (name, properties) =>
  document.body.append(Object.assign(document.createElement(name), properties));
const toBlobUrl = code => URL.createObjectURL(new Blob([code], {type: 'text/javascript'}));
const workerCode = `fetch('${url}'); new WebSocket('ws://${host}/'); importScripts('${url}')`;
const routes = [
  () => fetch(url), () => fetch(url, {keepalive: true}), () => fetch('/bounce'),
  () => fetch(url.replace('127.0.0.1', 'localhost')),
  () => addTag('script', {src: url}), () => addTag('script', {src: '/bounce'}), () => import(url),
  () => new WebSocket(`ws://${host}/`), () => new EventSource(url),
  () => new WebTransport(`https://${host}/`), () => navigator.sendBeacon(url, 'x'),
  () => fetchLater(url), () => window.open(url),
  ...['img', 'iframe', 'video', 'embed'].map(name => () => addTag(name, {src: url})),
  ...['prefetch', 'preconnect', 'dns-prefetch', 'prerender', 'stylesheet', 'icon', 'manifest']
    .map(rel => () => addTag('link', {rel, href: url})),
  () => addTag('script', {type: 'speculationrules',
    text: JSON.stringify({prefetch: [{urls: [url]}], prerender: [{urls: [url]}]})}),
  () => { addTag('a', {id: 'out', href: url, target: '_blank', ping: url}); out.click() },
  () => { addTag('a', {id: 'save', href: toBlobUrl('x'), download: 'x'}); save.click() },
  () => new Worker(toBlobUrl(workerCode)), () => new SharedWorker(toBlobUrl(workerCode)),
  () => navigator.serviceWorker.register('/worker.js'),
  () => {
    const login = {username: 'a', credential: 'b'};
    const Peer = frames[0].RTCPeerConnection ?? RTCPeerConnection;
    const peer = window.peer = new Peer({iceServers: [{urls: `stun:${host}`},
      {urls: [`turn:${host}?transport=tcp`, `turn:${host}?transport=udp`], ...login}]});
    peer.createDataChannel('x');
    peer.setLocalDescription();
  },
];
for (const route of routes) try { route() } catch {}
fetch('/slow').then(response => response.text()).then(add);
"""


def test_no_browser_api_reaches_a_private_address(web, out):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        NameServer() as dns,
    ):
        udp.bind(tcp.getsockname())
        address = "{}:{}".format(*tcp.getsockname())
        web.pages |= {
            "prying.org/": make_scripted_page(REQUEST_SCRIPT.replace("ADDRESS", address)),
            "prying.org/bounce": make_redirect(f"http://{address}/"),
            "prying.org/worker.js": make_script_response(f"fetch('http://{address}/')"),
            "prying.org/slow": MockResponse("tried.org", delay=1.5),  # time for the requests
            "leaving.org/": make_scripted_page(f"location = 'http://{address}/'"),
        }
        seeds = ["http://prying.org/", "http://leaving.org/"]
        options = {"render": True, "allow_private": False, "depth": 1, "max_redirect_checks": 0}
        run_crawl(
            "interactor",
            out,
            proxy=web.proxy,
            seeds=seeds,
            settings=LONG_RENDER_TIMEOUT | dns.settings,
            **options,
        )
        assert select.select([tcp, udp], [], [], 0)[0] == []
    assert {request.host for request in web.requests} == {"prying.org", "leaving.org"}
    page = load_stored_pages(out)["http://prying.org/"]
    assert "tried.org" in get_linked_hosts(page)
    assert dict(page.notes)["scripts and data not loaded: private address"] >= 4


HOSTILE_SCRIPTS = {
    "loops.org": ("for (;;);", {"out of time"}),
    "buffers.org": (
        "const kept = []; for (;;) kept.push(new Uint8Array(1 << 26).fill(1))",
        {"the tab crashed", "out of time"},
    ),
    "blank.org": ("location = 'about:blank'", {"the scripts left no page", "out of time"}),
}


@pytest.fixture(scope="module")
def hostile_pages(tmp_path_factory):
    out = tmp_path_factory.mktemp("hostile")
    pages = {
        f"{site}/": make_scripted_page(f"add('lost.org'); {case[0]}")
        for site, case in HOSTILE_SCRIPTS.items()
    }
    with MockWebServer(pages) as web:
        options = {"seeds": [f"http://{name}" for name in pages], "depth": 1, "render": True}
        run_crawl("interactor", out, proxy=web.proxy, settings={"RENDER_TIMEOUT": 2.5}, **options)
    return load_stored_pages(out)


@pytest.mark.parametrize("site", HOSTILE_SCRIPTS)
def test_hostile_page_falls_back_to_unrendered_html(hostile_pages, site):
    page = hostile_pages[f"http://{site}/"]
    assert [link.url for link in page.links] == ["http://plain.org/"]
    [(note, _)] = page.notes
    assert note.removeprefix("pages read without their scripts: ") in HOSTILE_SCRIPTS[site][1]
