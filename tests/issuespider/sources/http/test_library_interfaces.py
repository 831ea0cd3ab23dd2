"""Undocumented interfaces of Scrapy and aiohttp, for which pyproject.toml bounds their versions."""

import asyncio
import inspect

import aiohttp
import pytest
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager


@pytest.mark.parametrize(
    ("method", "parameter_names"),
    [
        (Downloader.fetch, ["request", "spider"]),
        (DownloadHandlers.download_request_async, ["request"]),
        (DownloaderMiddlewareManager.download_async, ["download_func", "request"]),
        (aiohttp.ClientResponse.start, ["connection"]),
    ],
)
def test_overridden_and_called_methods_keep_their_parameters(method, parameter_names):
    assert list(inspect.signature(method).parameters) == ["self", *parameter_names]


def test_aiohttp_exposes_the_protocol_that_the_normalizer_wraps(web):
    observations = []

    class InspectingResponse(aiohttp.ClientResponse):
        async def start(self, connection):
            protocol = connection.protocol
            observations.append(connection.transport.get_protocol() is protocol)
            observations.append(protocol.should_close)
            protocol.force_close()
            observations.append(protocol.should_close)
            return await super().start(connection)

    async def send_request():
        async with aiohttp.ClientSession(response_class=InspectingResponse) as session:
            (await session.get(web.get_url("127.0.0.1/"))).close()

    asyncio.run(send_request())
    assert observations == [True, False, True]
