"""`scrapy crawl`, with a one-line message for a start-up error and the spider's exit code."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError

from analysis.errors import UserError
from issuespider.runtime.deployment import require_deployed_code
from issuespider.runtime.error_messages import EXIT_USAGE_ERROR, format_error
from issuespider.runtime.terminal import copy_messages_to, print_message


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        """Run the spider that `args` names with `opts.spargs`, and set `exitcode`."""
        if len(args) != 1:
            super().run(args, opts)  # raises Scrapy's UsageError
        spider_name = args[0]
        process = self.crawler_process
        if not isinstance(process, AsyncCrawlerProcess):
            raise UsageError("issuespider's spiders need asyncio.", print_help=False)
        spider_names = process.spider_loader.list()
        if spider_name not in spider_names:
            raise UsageError(
                f"no spider {spider_name!r}. Choose from {', '.join(spider_names)}.",
                print_help=False,
            )
        if log_file := process.settings["LOG_FILE"]:
            copy_messages_to(log_file)
        try:
            require_deployed_code()
        except UserError as deployment_error:
            print_message(f"Error: {deployment_error}")
            self.exitcode = EXIT_USAGE_ERROR
            return
        crawler = process.create_crawler(spider_name)
        task = process.crawl(crawler, **opts.spargs)
        process.start()
        if task.done() and not task.cancelled() and (error := task.exception()):
            print_message(f"Error: {format_error(error)}")
            self.exitcode = EXIT_USAGE_ERROR
        else:
            has_failed = crawler.stats.get_value("finish_reason_error", False)
            self.exitcode = getattr(crawler.spider, "exit_code", 0) or int(has_failed)
