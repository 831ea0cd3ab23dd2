"""The `[pages]` rules in compiled form."""

import re
from collections.abc import Iterable
from functools import lru_cache

from turbohtml import Element, Node

from analysis.rules.page_rules import PageRules, Signature
from analysis.rules.site_rules import load_default_rules
from analysis.urls.hosts import get_public_suffix
from issuespider.parsing.content.phrases import PhraseIndex, normalize_label, tokenize_text
from issuespider.parsing.link_regions import normalize_name

DEFAULT_PAGE_RULES = load_default_rules().pages
OWN_HOST = "ownhostname"  # the token that replaces a page's host name in its text

_MAX_STATE_DISTANCE = 3  # tokens between a subject and its state
_MAX_FILLER_LENGTH = 15  # characters that a title may have besides the listed text
_STATUS_CODE = "404"
_TITLE_SEPARATOR = re.compile(r" [-–—·•»/] |\||::")


class SelectorList:
    """CSS selectors that are evaluated together. The list may be empty."""

    def __init__(self, selectors: Iterable[str]) -> None:
        self._selector = ", ".join(selectors)

    def select_elements(self, root: Node) -> list[Element]:
        """Return the descendants of `root` that match a selector."""
        return root.select(self._selector) if self._selector else []


class CompiledSignature:
    """One `Signature`, indexed for matching."""

    def __init__(
        self, signature: Signature, filler_words: frozenset[str], *extra_subjects: str
    ) -> None:
        self.selectors = SelectorList(signature.selectors)
        self.widgets = SelectorList(signature.widget_selectors)
        self.scripts = signature.scripts
        self._filler_words = filler_words
        self._titles = {normalize_label(title, filler_words) for title in signature.titles} - {""}
        self._max_title_length = max(map(len, signature.titles), default=0) + _MAX_FILLER_LENGTH
        self._phrases = PhraseIndex(signature.phrases)
        self._subjects = PhraseIndex((*signature.subjects, *extra_subjects))
        self._states = PhraseIndex(signature.states)
        self._connectors = PhraseIndex((*signature.connectors, *extra_subjects))
        self._has_connectors = bool(signature.connectors)

    def matches_title(self, title: str) -> bool:
        """Return whether `title`, or a segment of it, is one of the signature's titles."""
        for segment in _TITLE_SEPARATOR.split(title):
            if len(segment) > self._max_title_length:
                continue
            label = normalize_label(segment, self._filler_words)
            without_code = label.removeprefix(_STATUS_CODE).removesuffix(_STATUS_CODE).strip()
            if label in self._titles or without_code in self._titles:
                return True
        return False

    def matches_sentence(self, tokens: list[str]) -> bool:
        """Return whether `tokens` hold a phrase, or a subject followed by a state."""
        return bool(self._phrases.find_spans(tokens)) or any(
            0 <= state_start - subject_end <= _MAX_STATE_DISTANCE
            and self._is_connecting(tokens[subject_end:state_start])
            for _, subject_end in self._subjects.find_spans(tokens)
            for state_start, _ in self._states.find_spans(tokens)
        )

    def _is_connecting(self, gap: list[str]) -> bool:
        """Return whether a state after the tokens `gap` applies to the subject before them.

        In "public domain books for sale" it applies to the noun in the gap.
        """
        if not gap or not self._has_connectors:
            return True
        starts = {start for start, _ in self._connectors.find_spans(gap)}
        # The second case is a host name, as in "the domain b.com is for sale".
        return 0 in starts or (2 in starts and bool(get_public_suffix(f"{gap[0]}.{gap[1]}")))


class CompiledRules:
    """One `PageRules`, indexed for matching. Get instances from `compile_rules`."""

    def __init__(self, rules: PageRules) -> None:
        title_fillers = frozenset(tokenize_text(" ".join(rules.title_filler_words)))
        self.bot_check = CompiledSignature(rules.bot_check, title_fillers)
        self.parked = CompiledSignature(rules.parked, title_fillers, OWN_HOST)
        self.not_found = CompiledSignature(rules.not_found, title_fillers)
        self.exit_phrases = PhraseIndex(rules.exit_phrases)
        self.app_roots = SelectorList(rules.app_root_selectors)

        consent = rules.consent
        self.banner_names = frozenset(map(normalize_name, consent.banner_names))
        self.hint_names = self.banner_names.union(map(normalize_name, consent.hint_names))
        self._consent_topics = tuple(map(str.lower, consent.topics))
        self.consent_phrases = PhraseIndex(consent.phrases)
        self.accept_labels = frozenset(map(normalize_label, consent.accept_labels))

        links = rules.links
        self.label_fillers = frozenset(tokenize_text(" ".join(links.filler_words)))
        self.control_notes = {
            normalize_label(label, self.label_fillers): note
            for note, labels in (
                ("ad-choice links left out", links.ad_choice_labels),
                ("subscribe links left out", links.subscribe_labels),
                ("log-in links left out", links.login_labels),
            )
            for label in labels
        }
        self.control_notes.pop("", None)
        prefixes = map(normalize_label, links.control_prefixes)
        self.control_prefixes = tuple(f"{prefix} " for prefix in prefixes)
        self.ambiguous_labels = frozenset(
            normalize_label(label, self.label_fillers) for label in links.ambiguous_labels
        )
        self.account_words = PhraseIndex(links.account_words)
        self.event_words = PhraseIndex(links.event_words)
        self.legal_words = PhraseIndex(links.legal_words)
        self.widget_names = tuple(map(str.lower, links.widget_names))

    def has_consent_topic(self, text: str) -> bool:
        """Return whether `text` contains one of the consent rules' `topics`."""
        return any(map(text.lower().__contains__, self._consent_topics))


@lru_cache(16)  # a worker may serve several crawls
def compile_rules(rules: PageRules) -> CompiledRules:
    """Return the compiled form of `rules`."""
    return CompiledRules(rules)
