"""Find the target of a page whose only purpose is to redirect to another URL."""

import re

from turbohtml import Element

from analysis.urls.parsing import parse_url, split_url
from issuespider.parsing.classification.page_profile import PageProfile
from issuespider.parsing.content.script_links import find_script_redirects
from issuespider.parsing.link_extraction import Refresh, parse_refresh

_MAX_IMMEDIATE_SECONDS = 1
_MAX_PROMPT_SECONDS = 10
_MAX_STUB_LENGTH = 400  # characters of text
_MAX_FRAME_PAGE_LENGTH = 100
_MAX_INTERSTITIAL_LENGTH = 800
_MAX_STYLE_LENGTH = 20_000

_NO_SCRIPT_URL = re.compile(
    r"javascript|no[-_]?(?:script|js)|(?<![a-z])js(?![a-z])|enable|disabled|browser|unsupported"
    r"|escaped_fragment",
    re.IGNORECASE,
)
_FULL_SIZE = r"(?<![\w-])(?:min-)?{}\s*+:\s*+(?:calc\()?(?:100|9\d)(?:%|[dsl]?v[wh])"
_FULL_WIDTH, _FULL_HEIGHT = (re.compile(_FULL_SIZE.format(name)) for name in ("width", "height"))
_SHORT_CODE = re.compile(r"/(?=.*[A-Z\d])(?=.*[a-z][A-Z])(?=.*\d)[\w-]{5,12}")


def find_redirect(
    profile: PageProfile | None, refresh: Refresh | None, *, is_rendered: bool
) -> str | None:
    """Return the URL that a page redirects to by its content, or None.

    `profile` is None for a full page, and `refresh` is the page's header or meta refresh.
    If `is_rendered`, the page's scripts have run and have not navigated.
    """
    if refresh and refresh.seconds <= _MAX_IMMEDIATE_SECONDS:
        return refresh.url
    if profile is None or profile.text_length > _MAX_INTERSTITIAL_LENGTH:
        return None
    if profile.text_length <= _MAX_STUB_LENGTH:
        if refresh and _is_refresh_stub(profile, refresh):
            return refresh.url
        target = None if is_rendered else _find_script_target(profile) or _find_fallback(profile)
        target = target or _find_frame_target(profile)
        if target and target != profile.url and not _count_other_links(profile, target):
            return target
    return _find_interstitial_target(profile)


def _is_refresh_stub(profile: PageProfile, refresh: Refresh) -> bool:
    """A prompt or announced `refresh` allows one other link, such as a hoster's credit."""
    is_redirect = refresh.seconds <= _MAX_PROMPT_SECONDS or refresh.url in profile.links
    return _count_other_links(profile, refresh.url) <= (1 if is_redirect else 0)


def _count_other_links(profile: PageProfile, target: str) -> int:
    """Count the links that point neither to `target` nor to its domain, if that is another."""
    domain = profile.get_domain(target)
    return sum(
        url != target and (domain == profile.domain or profile.get_domain(url) != domain)
        for url in profile.links
    )


def _find_script_target(profile: PageProfile) -> str | None:
    sources = [script.text for script in profile.scripts]
    sources += [body.attr("onload") or "" for body in profile.document.find_all("body")]
    references = find_script_redirects(sources, *split_url(profile.url)[2:])
    targets = {parse_url(reference, profile.base_url) for reference in references}
    return targets.pop() if len(targets) == 1 else None


def _find_fallback(profile: PageProfile) -> str | None:
    """Return the target of a `<noscript>` refresh, unless it is a request to enable scripts."""
    for meta in profile.document.select("noscript meta[http-equiv=refresh i]")[:1]:
        refresh = parse_refresh(meta.attr("content") or "", profile.base_url)
        if refresh is None or profile.app_roots:
            return None
        is_internal = profile.get_domain(refresh.url) == profile.domain
        _, host, path, query = split_url(refresh.url)
        if is_internal:
            is_application = any(script.attr("src") for script in profile.scripts)
            is_notice = is_application or _NO_SCRIPT_URL.search(f"{path}?{query}")
        else:
            is_notice = "javascript" in refresh.url.lower() or _NO_SCRIPT_URL.search(host)
        return None if is_notice else refresh.url
    return None


def _find_frame_target(profile: PageProfile) -> str | None:
    if profile.text_length > _MAX_FRAME_PAGE_LENGTH:
        return None
    frames = profile.document.select("frame[src]")
    if len(frames) > 1:
        frames = [frame for frame in frames[:10] if _is_full_size_frame(frame)]
    elif not frames:
        iframes = profile.document.select("iframe[src]:not(noscript *)")[:10]
        frames = [iframe for iframe in iframes if _is_full_size_iframe(iframe, profile)]
    target = parse_url(frames[0].attr("src") or "", profile.base_url) if len(frames) == 1 else None
    if not target or profile.get_domain(target) == profile.domain:
        return None
    return None if "embed" in split_url(target)[2].split("/") else target  # a video or a map


def _is_full_size_frame(frame: Element) -> bool:
    frameset = frame.parent
    if not isinstance(frameset, Element) or frameset.parent != frame.closest("html"):
        return False
    sizes = (frameset.attr("rows") or frameset.attr("cols") or "").replace(" ", "").split(",")
    children = [child for child in frameset if isinstance(child, Element)]
    nonzero_indexes = [index for index, size in enumerate(sizes) if size not in ("0", "0%", "1")]
    indexes = [sizes.index("100%")] if "100%" in sizes else nonzero_indexes
    return indexes == [children.index(frame)]


def _is_full_size_iframe(iframe: Element, profile: PageProfile) -> bool:
    names = {"iframe", f"#{iframe.attr('id')}"}
    names.update(f".{name}" for name in (iframe.attr("class") or "").split())
    declarations = [f"{name}:{iframe.attr(name)}" for name in ("width", "height")]
    declarations.append(iframe.attr("style") or "")
    sheet = "".join(style.text for style in profile.document.find_all("style"))
    for rule in sheet[:_MAX_STYLE_LENGTH].split("}"):
        selectors, _, block = rule.rpartition("{")
        if names.intersection(re.findall(r"[.#]?[\w-]+", selectors)):
            declarations.append(block)
    style = ";".join(declarations).lower()
    return bool(_FULL_WIDTH.search(style) and _FULL_HEIGHT.search(style))


def _find_interstitial_target(profile: PageProfile) -> str | None:
    """Return the one external URL that a shortener's or an exit page's warning presents."""
    path = split_url(profile.url)[2]
    is_announced = any(map(profile.rules.exit_phrases.find_spans, profile.body_sentences))
    if not (is_announced or _SHORT_CODE.fullmatch(path)) or profile.has_navigation:
        return None
    external_urls = [url for url in profile.links if profile.get_domain(url) != profile.domain]
    displayed_urls = [url for url in external_urls if _has_url_as_label(profile.links[url], url)]
    if not is_announced:
        is_bare = profile.text_length <= _MAX_STUB_LENGTH and len(external_urls) == 1
        return displayed_urls[0] if is_bare and displayed_urls else None
    targets = displayed_urls or external_urls
    # The second domain is the operator's, with its help pages.
    return targets[0] if len(targets) == 1 and len(profile.external_domains) <= 2 else None


def _has_url_as_label(anchor: Element, url: str) -> bool:
    label = anchor.text.strip().rstrip(".…")
    return "/" in label and url.startswith((label, f"http://{label}", f"https://{label}"))
