"""Adapts a user-defined strategy: a class with `score(page, link)` and optional `learn(page)`."""

import math
import traceback
from collections.abc import Callable
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

from analysis.errors import UserError
from analysis.modes.topical.corpus import TermBag
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.strategies.classic import BestFirst
from analysis.modes.topical.strategies.interface import StrategyContext

CONTEXT_CHARACTERS = 100  # on each side of a link


class LinkView(NamedTuple):
    url: str
    site: str
    text: str
    context: str
    region: str


class PageView:
    def __init__(self, page: TokenizedPage, context: StrategyContext) -> None:
        self._tokenized_page, self._context = page, context
        address = context.frontier.addresses[page.page_id]
        self.url = address.url  # as in the first link to it, before redirects
        self.site = address.site
        self.depth = context.frontier.levels[page.page_id]
        self.title, self.text = page.page.title, page.page.text
        self.keywords, self.description = context.options.keywords, context.options.description

    @cached_property
    def similarity(self) -> float:
        return self._context.topic.compute_similarity(self._tokenized_page.bag)

    def similarity_of(self, text: str) -> float:
        terms = self._context.corpus.encode_text(text)
        return self._context.topic.compute_similarity(TermBag.build_from_terms(terms))


class CustomStrategy(BestFirst):
    def __init__(self, strategy_class: type, context: StrategyContext) -> None:
        super().__init__(context)
        self._name = strategy_class.__name__
        self._instance = self._call_user_code(strategy_class)

    def process_page(self, page: TokenizedPage) -> None:
        page_view = PageView(page, self.context)
        if learn := getattr(self._instance, "learn", None):
            self._call_user_code(learn, page_view)
        for link, page_id in zip(page.links, page.targets.tolist(), strict=True):
            target = self.context.frontier.addresses[page_id]
            context_slice = slice(
                max(link.at - CONTEXT_CHARACTERS, 0), link.at + len(link.text) + CONTEXT_CHARACTERS
            )
            link_context = page_view.text[context_slice] if link.at >= 0 else link.text
            link_view = LinkView(target.url, target.site, link.text, link_context, str(link.region))
            score = self._call_user_code(self._instance.score, page_view, link_view)
            if score is None:
                continue
            if not isinstance(score, Real) or math.isnan(score):
                raise UserError(f"{self._name}.score must return a number or None, not {score!r}.")
            self.queue.push_pages([(page_id, float(score))])

    def _call_user_code(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            user_traceback = error.__traceback__ and error.__traceback__.tb_next
            lines = "".join(traceback.format_exception(type(error), error, user_traceback))
            raise UserError(f"The strategy {self._name} failed.\n{lines.rstrip()}") from None
