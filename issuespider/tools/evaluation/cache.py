"""The page store that an evaluation's crawls share, and that later evaluations reuse."""

from itertools import count
from pathlib import Path

import msgspec
from scrapy.settings import BaseSettings

from analysis.errors import UserError
from analysis.options.network import NetworkOptions
from issuespider.coordinator.crawl_session import CrawlSession
from issuespider.protocol.messages import WorkerConfig
from issuespider.storage.page_store import CrawlHeader

# These determine the stored content, or are read from the store. Others may differ between runs.
_FIXED_OPTIONS = "sites", "render", "allow_private", "default_exclusions"


class EvaluationCache(CrawlSession):
    def create_results_directory(self) -> Path:
        """Create and return the first unused `results-N` directory."""
        directories = (self.directory / f"results-{index}" for index in count(1))
        directory = next(directory for directory in directories if not directory.exists())
        directory.mkdir()
        return directory

    def _build_worker_config(self, settings: BaseSettings) -> WorkerConfig:
        return msgspec.structs.replace(super()._build_worker_config(settings), link_context=True)

    def _require_resumable(self, stored_header: CrawlHeader) -> None:
        if stored_header.mode != self.mode.name:
            raise UserError(
                f"{self.directory} holds a {stored_header.mode} crawl. Choose another out."
            )
        stored_options = msgspec.convert(stored_header.options, NetworkOptions)
        fixed_options = {name: getattr(stored_options, name) for name in _FIXED_OPTIONS}
        if changes := self._list_changed_settings(
            stored_header, msgspec.structs.replace(self.options, **fixed_options)
        ):
            raise UserError(
                f"The pages in {self.directory} were fetched with other settings "
                f"({', '.join(changes)}). Give the same ones, or choose another out."
            )
