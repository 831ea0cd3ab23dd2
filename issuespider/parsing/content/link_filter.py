"""Identify links that are not the site's references: cookie banners and account controls."""

from functools import lru_cache
from itertools import islice

from turbohtml import Element, Node, Text

from analysis.records import Region
from issuespider.parsing.content.phrases import normalize_label, tokenize_text
from issuespider.parsing.content.signatures import CompiledRules
from issuespider.parsing.link_regions import is_overlay_candidate, normalize_name

BANNER_NOTE = "links in cookie banners left out"

_MAX_LABEL_LENGTH = 60
_MAX_CONTROL_COUNT = 100
_MAX_BANNER_LENGTH = 3000  # characters, unless the element has one of `banner_names`
_MAX_NOTICE_LENGTH = 400  # characters, if it has no accept button either
_MIN_SENTENCE_WORDS = 3  # around a link, for it to be part of running text
_MAX_SIBLING_COUNT = 3  # on each side
_MAX_CANDIDATE_COUNT = 100  # for a page, as each costs time in proportion to its size
_INLINE_WRAPPERS = frozenset({"b", "strong", "em", "i", "u", "span", "font"})

_is_candidate = lru_cache(1 << 12)(is_overlay_candidate)


def find_accept_controls(root: Node, rules: CompiledRules) -> list[Element]:
    """Return the buttons and anchors under `root` whose label gives or refuses consent."""
    controls = root.select("button, input[type=submit i], input[type=button i], [role=button], a")
    return [
        control
        for control in controls[:_MAX_CONTROL_COUNT]
        if len(label := (control.text.strip() or control.attr("value") or "")) <= _MAX_LABEL_LENGTH
        and normalize_label(label) in rules.accept_labels
    ]


class BannerDetector:
    """Finds the cookie banners of one document. Each element is evaluated once."""

    def __init__(self, rules: CompiledRules) -> None:
        self._rules = rules
        self._candidate_count = 0
        self._results: dict[Node, bool] = {}

    def is_in_banner(self, node: Node | None) -> bool:
        """Return whether `node` is a cookie banner or is inside one."""
        pending_nodes = []
        while type(node) is Element and node not in self._results:
            pending_nodes.append(node)
            node = node.parent
        result = node is not None and self._results.get(node, False)
        for element in reversed(pending_nodes):
            result = self._results[element] = result or self._is_banner(element)
        return result

    def _is_banner(self, element: Element) -> bool:
        rules = self._rules
        names = f"{element.attr('class') or ''} {element.attr('id') or ''}"[:1000]
        role, style = element.attr("role") or "", (element.attr("style") or "")[:1000]
        if not _is_candidate(element.tag, names, role, style, rules.hint_names):
            return False
        self._candidate_count += 1
        if self._candidate_count > _MAX_CANDIDATE_COUNT:
            return False
        is_named = any(map(normalize_name(names).__contains__, rules.banner_names))
        if not is_named and not rules.has_consent_topic(element.text[: 2 * _MAX_BANNER_LENGTH]):
            return False
        if element.select_one("main, article" if is_named else "main, article, nav"):
            return False  # a page wrapper whose class records the state of consent
        is_content = bool(element.closest("main, article") or element.select_one("h1"))
        if is_named and not is_content and not element.select_one("nav"):
            return True
        text = " ".join(" ".join(element.strings).split())
        if len(text) > _MAX_BANNER_LENGTH:
            return False
        if find_accept_controls(element, rules):
            return True
        is_notice = not is_content and len(text) <= _MAX_NOTICE_LENGTH
        return is_notice and rules.consent_phrases.matches_text(text)


def get_control_note(
    anchor: Element, text: str, target: str, region: Region, rules: CompiledRules
) -> str:
    """Return the page note for `anchor` if it is a control, else "".

    The result depends on its label `text` and `region`, and on `target` if the label is ambiguous.
    """
    if len(text) > _MAX_LABEL_LENGTH:
        return ""
    note, has_prefix, is_ambiguous = _classify_label(text, rules)
    if not note or (is_ambiguous and rules.event_words.matches_text(target)):
        return ""
    if region in (Region.NAVIGATION, Region.FOOTER):
        return note
    if is_ambiguous and not rules.account_words.matches_text(target):
        return ""
    return "" if has_prefix or _is_in_sentence(anchor) else note


@lru_cache(1 << 14)  # a site's template repeats on all its pages
def _classify_label(text: str, rules: CompiledRules) -> tuple[str, bool, bool]:
    """Return the note for the label `text`, whether only a prefix matched, and its ambiguity."""
    tokens = tokenize_text(text)
    label = " ".join([token for token in tokens if token not in rules.label_fillers])
    if note := rules.control_notes.get(label):
        has_account_filler = rules.account_words.find_spans(
            [token for token in tokens if token in rules.label_fillers]
        )  # "Sign up for our newsletter"
        return note, False, label in rules.ambiguous_labels and not has_account_filler
    if " ".join(tokens).startswith(rules.control_prefixes):
        is_ambiguous = " ".join(tokens[:2]) in rules.ambiguous_labels
        return "subscribe or log-in links left out", True, is_ambiguous
    return "", False, False


def _is_in_sentence(anchor: Element) -> bool:
    node = anchor
    while type(parent := node.parent) is Element and parent.tag in _INLINE_WRAPPERS:
        if node.previous_sibling is not None or node.next_sibling is not None:
            break
        node = parent
    texts = [
        sibling.text[:200]
        for siblings in (node.previous_siblings, node.next_siblings)
        for sibling in islice(siblings, _MAX_SIBLING_COUNT)
        if type(sibling) is Text or (type(sibling) is Element and sibling.tag in _INLINE_WRAPPERS)
    ]
    return len(tokenize_text(" ".join(texts))) >= _MIN_SENTENCE_WORDS
