"""Writes a running audit's provisional report once its site has been read."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Event

from analysis.errors import UserError
from issuespider.provisional.report import Report, write_report
from issuespider.runtime.error_messages import format_error
from issuespider.runtime.terminal import print_message

_DELAY_SECONDS = 1  # an audit that finishes this soon does not pay for a second report


@asynccontextmanager
async def write_report_on(start_event: asyncio.Event, directory: Path) -> AsyncIterator[None]:
    """While the block runs, write the provisional report of `directory` after `start_event`.

    A thread writes it, so that requests and heartbeats continue. The block's exit waits for that
    thread, so that no provisional file appears after the final ones.
    """
    cancel_event = Event()
    writer: asyncio.Task[Report | None] | None = None

    async def start_writer() -> None:
        nonlocal writer
        await start_event.wait()
        await asyncio.sleep(_DELAY_SECONDS)
        writer = asyncio.create_task(asyncio.to_thread(_try_write_report, directory, cancel_event))
        if report := await asyncio.shield(writer):
            print_message(f"{report.notice}\nProvisional report: {report.path.resolve()}")

    task = asyncio.create_task(start_writer())
    try:
        yield
    finally:
        cancel_event.set()
        task.cancel()
        if writer:
            await writer


def _try_write_report(directory: Path, cancel_event: Event) -> Report | None:
    try:
        with suppress(CancelledError):
            return write_report(directory, cancel_event=cancel_event)
    except (OSError, UserError, sqlite3.Error) as error:  # the audit itself can still finish
        print_message(f"The provisional report was not written: {format_error(error, directory)}")
    return None
