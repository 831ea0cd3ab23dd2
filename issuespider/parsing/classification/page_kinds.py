"""Recognize pages that are not the site: bot checks, consent walls, parking pages and soft 404s.

A A signature match alone is insufficient: the weaker it is, the lower the limit on page content.
"""

from enum import IntEnum
from typing import NamedTuple

from turbohtml import Document, Element, Node

from analysis.records import CONSENT_WALL, Outcome
from analysis.text.sanitization import sanitize_line
from analysis.urls.parsing import split_url
from issuespider.parsing.classification.page_profile import PageProfile, build_page_profile
from issuespider.parsing.classification.stubs import find_redirect
from issuespider.parsing.content.link_filter import find_accept_controls
from issuespider.parsing.content.phrases import tokenize_text
from issuespider.parsing.content.signatures import OWN_HOST, CompiledRules, CompiledSignature
from issuespider.parsing.link_extraction import ExtractionResult, Refresh
from issuespider.parsing.main_text import extract_main_text

# Maximum characters of text, by evidence.
_MAX_BLANK_LENGTH = 100
_MAX_WIDGET_LENGTH = 300
_MAX_SHELL_LENGTH = 300
_MAX_TITLE_LENGTH = 400
_MAX_BODY_PHRASE_LENGTH = 600
_MAX_HEADING_PHRASE_LENGTH = 1200
_MAX_PROSE_LENGTH = 700  # in blocks longer than _MAX_LINE_LENGTH
_MAX_LINE_LENGTH = 70
_MAX_PLACEHOLDER_LENGTH = 40  # such as "Loading..."

_MAX_EXTERNAL_DOMAINS = 4
_MAX_SHELL_LINKS = 3
_MAX_NOTICE_TOKENS = 8
_MIN_PHRASE_COUNT = 3  # matching sentences that weigh as much as a matching heading


class PageKind(NamedTuple):
    """The outcome that a page's content implies."""

    outcome: Outcome = Outcome.READ
    detail: str = ""
    redirect: str | None = None
    needs_rendering: bool = False


BOT_CHECK = PageKind(Outcome.BLOCKED, "a bot check")
PARKED = PageKind(Outcome.PARKED, "a for-sale, expired or placeholder page")
SOFT_404 = PageKind(Outcome.HTTP_ERROR, 'a "not found" page with a success status (soft 404)')


class _Evidence(IntEnum):
    NONE = 0
    WEAK = 1  # a redirect to another URL overrides it
    STRONG = 2


def classify_page(
    url: str,
    extraction: ExtractionResult,
    refresh: Refresh | None,
    rules: CompiledRules,
    *,
    is_rendered: bool,
) -> PageKind:
    """Return the kind of the page at `url`, which was served with a success status.

    `refresh` is its header or meta refresh. `is_rendered` is true if its scripts have run.
    """
    profile = build_page_profile(url, extraction, rules)
    redirect = find_redirect(profile, refresh, is_rendered=is_rendered)
    if profile:
        min_evidence = _Evidence.STRONG if redirect else _Evidence.WEAK
        if _score_bot_check(profile) >= min_evidence:
            return BOT_CHECK
        if _score_signature(profile, rules.parked) >= min_evidence:
            return PARKED
        if not redirect and _is_parking_subdomain_page(profile):
            return PARKED
    is_external = redirect and split_url(redirect)[1] != split_url(url)[1]
    if not is_external and _is_not_found(url, extraction, profile, rules):
        return SOFT_404
    if redirect:
        return PageKind(Outcome.REDIRECT, redirect=redirect)
    if profile is None:
        return PageKind()
    if _is_consent_wall(profile):
        return PageKind(Outcome.BLOCKED, CONSENT_WALL)
    return PageKind(needs_rendering=not is_rendered and _is_script_shell(profile))


def classify_error_page(
    url: str, extraction: ExtractionResult, rules: CompiledRules
) -> PageKind | None:
    """Return `BOT_CHECK`, `PARKED` or None for the page at `url`, whatever its status."""
    if profile := build_page_profile(url, extraction, rules):
        if _score_bot_check(profile):
            return BOT_CHECK
        if _score_signature(profile, rules.parked):
            return PARKED
    return None


def _is_parking_subdomain_page(profile: PageProfile) -> bool:
    """Return whether a host such as ww38.a.org serves a short page titled only "a.org"."""
    return (
        profile.has_parking_subdomain
        and profile.text_length <= _MAX_BODY_PHRASE_LENGTH
        and profile.is_titled_by_host
        and not profile.has_navigation
    )


def _score_bot_check(profile: PageProfile) -> _Evidence:
    evidence = _score_signature(profile, profile.rules.bot_check)
    if evidence and profile.has_data_form:  # a contact or log-in form with a captcha
        return _Evidence.NONE
    return evidence


def _score_signature(profile: PageProfile, signature: CompiledSignature) -> _Evidence:
    length = profile.text_length
    if signature.selectors.select_elements(profile.document):
        # A parking page's advertisements may look like navigation, but it has no article.
        is_parking = signature is profile.rules.parked and not profile.document.find_all("article")
        if is_parking or not profile.has_navigation:
            return _Evidence.STRONG
    if length <= _MAX_BLANK_LENGTH and _has_only_script(profile, signature):
        return _Evidence.STRONG
    if _has_phrase(profile, signature):
        # Under a bare host name, links outside a menu are a parking page's search terms.
        has_search_terms = (
            signature is profile.rules.parked
            and profile.is_titled_by_host
            and not profile.document.select_one("nav, [class*=menu], [id*=menu], article")
        )
        has_navigation = profile.has_navigation and not has_search_terms
        is_site = has_navigation or len(profile.external_domains) > _MAX_EXTERNAL_DOMAINS
        return _Evidence.NONE if is_site else _Evidence.STRONG
    has_title = length <= _MAX_TITLE_LENGTH and any(map(signature.matches_title, profile.headings))
    is_short = length <= _MAX_WIDGET_LENGTH
    has_widget = is_short and signature.widgets.select_elements(profile.document)
    if (has_title or has_widget) and len(profile.links) <= (2 if has_title else 0):
        is_application = profile.app_roots and any(tag.attr("src") for tag in profile.scripts)
        return _Evidence.NONE if is_application else _Evidence.WEAK
    return _Evidence.NONE


def _has_only_script(profile: PageProfile, signature: CompiledSignature) -> bool:
    sources = "\n".join(script.attr("src") or script.text for script in profile.scripts)
    if not any(marker in sources for marker in signature.scripts):
        return False
    has_content = profile.links or profile.app_roots or profile.document.select_one("img, frame")
    return not has_content


def _has_phrase(profile: PageProfile, signature: CompiledSignature) -> bool:
    length = profile.text_length
    headings = list(filter(signature.matches_sentence, profile.heading_sentences))
    if not headings and length > _MAX_HEADING_PHRASE_LENGTH:
        return False
    sentences = list(filter(signature.matches_sentence, profile.body_sentences))
    if not (headings or sentences):
        return False
    if length > _MAX_WIDGET_LENGTH and _is_article(profile.document):
        return False
    if any(OWN_HOST in tokens for tokens in headings):
        return length <= 2 * _MAX_HEADING_PHRASE_LENGTH
    if headings or len(sentences) >= _MIN_PHRASE_COUNT:
        prose_length = sum(len(text) for text, _ in profile.blocks if len(text) > _MAX_LINE_LENGTH)
        return length <= _MAX_HEADING_PHRASE_LENGTH and prose_length <= _MAX_PROSE_LENGTH
    # One mention within a longer sentence, on a page that has a topic and links of its own.
    is_incidental = (
        len(sentences) == 1
        and len(sentences[0]) > _MAX_NOTICE_TOKENS
        and len(profile.external_domains) > 1
        and any(profile.headings)
        and not profile.is_titled_by_host
        and not any(map(signature.matches_title, profile.headings))
    )
    return length <= _MAX_BODY_PHRASE_LENGTH and not is_incidental


def _is_article(document: Document) -> bool:
    return bool(document.select_one("article, .entry-content, .post, meta[content=article]"))


def _is_not_found(
    url: str, extraction: ExtractionResult, profile: PageProfile | None, rules: CompiledRules
) -> bool:
    document, signature = extraction.document, rules.not_found
    if document is None:
        return False
    if profile and _score_signature(profile, signature):
        return True
    if split_url(url)[2:] == ("/", ""):  # a home page with content exists, whatever its title
        return False
    # Unlike the other kinds, this page is often served inside the site's template.
    headings = [sanitize_line(tag.text) for tag in document.find_all("h1", limit=2)]
    if not any(map(signature.matches_title, [extraction.title, *headings])):
        return False
    text = extract_main_text(document)
    if len(text) > _MAX_BODY_PHRASE_LENGTH:
        return False
    return any(
        signature.matches_title(line) or signature.matches_sentence(tokenize_text(line))
        for line in text.splitlines()
    )


def _is_consent_wall(profile: PageProfile) -> bool:
    rules = profile.rules
    topic_length = sum(len(text) for text, _ in profile.blocks if rules.has_consent_topic(text))
    if not topic_length or profile.has_navigation or profile.has_data_form:
        return False
    has_heading = any(
        rules.has_consent_topic(heading) or rules.consent_phrases.matches_text(heading)
        for heading in profile.headings
    )
    controls = find_accept_controls(profile.document, rules)
    if not all(map(profile.banners.is_in_banner, controls)):
        is_main_topic = has_heading or topic_length >= 0.8 * profile.text_length
        return is_main_topic and len(profile.external_domains) <= _MAX_EXTERNAL_DOMAINS
    # Otherwise it is a wall only if it has a banner and nothing else.
    max_length = _MAX_SHELL_LENGTH if has_heading else _MAX_PLACEHOLDER_LENGTH
    if profile.content_length > max_length or profile.content_length == profile.text_length:
        return False
    has_content = profile.links or profile.document.select_one("frame, iframe")
    return not has_content and not _is_script_shell(profile, needs_marker=True)


def _is_script_shell(profile: PageProfile, *, needs_marker: bool = False) -> bool:
    """If `needs_marker`, a blank page without an application root does not count as a shell."""
    if not profile.scripts or profile.content_length > _MAX_SHELL_LENGTH:
        return False
    if len(profile.links) > _MAX_SHELL_LINKS or profile.document.find_all("frame"):
        return False
    for root in profile.app_roots[:10]:
        texts = [
            text for text, node in profile.blocks if node == root or _is_descendant(node, root)
        ]
        is_empty = sum(len(text) for text in texts if "{{" not in text) <= _MAX_PLACEHOLDER_LENGTH
        if is_empty and not any(_is_descendant(anchor, root) for anchor in profile.links.values()):
            return True
    if needs_marker or any("javascript" not in url.lower() for url in profile.links):
        return False
    if any("javascript" in text.lower() for text, _ in profile.blocks):
        return True
    if profile.content_length > _MAX_PLACEHOLDER_LENGTH:
        return False
    has_notice = any(
        "javascript" in tag.text.lower() for tag in profile.document.select("noscript")
    )
    return has_notice or not profile.document.select_one(
        "h1, form, :is(img, iframe, video, object, embed):not(noscript *)"
    )


def _is_descendant(node: Node | None, root: Element) -> bool:
    return node is not None and root in node.ancestors
