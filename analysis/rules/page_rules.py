"""Signatures of pages and page regions that are not a site's own content."""

from msgspec import Struct
from msgspec.structs import asdict


class _Table(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, cache_hash=True):
    """A table whose entries are validated when it is loaded."""

    def __post_init__(self) -> None:
        for key, entries in asdict(self).items():
            for entry in entries if isinstance(entries, tuple) else ():
                if key.endswith("selectors"):
                    _validate_selector(key, entry)
                elif not any(map(str.isalnum, entry)):
                    raise ValueError(f"{key} entry {entry!r} must contain a letter or a digit")


def _validate_selector(key: str, selector: str) -> None:
    import turbohtml  # slow to import, and --help does not need it

    try:
        turbohtml.Element("p").matches(selector)
    except ValueError as error:
        raise ValueError(f"{key} entry {selector!r} is not a CSS selector: {error}") from error


class Signature(_Table, frozen=True):
    """Evidence for one kind of page. docs/pages.md describes when each key applies."""

    selectors: tuple[str, ...] = ()  # elements that no other kind of page has
    widget_selectors: tuple[str, ...] = ()  # elements that ordinary pages embed too
    scripts: tuple[str, ...] = ()  # substrings of a script's URL or source, on a blank page
    titles: tuple[str, ...] = ()  # a whole title, title segment or heading
    phrases: tuple[str, ...] = ()  # part of a short sentence
    subjects: tuple[str, ...] = ()  # with one of `states` after it, a subject acts as a phrase
    states: tuple[str, ...] = ()
    connectors: tuple[str, ...] = ()  # if any, the words that may follow a subject before its state


class ConsentRules(_Table, frozen=True):
    """Evidence for cookie banners and consent walls."""

    banner_names: tuple[str, ...] = ()  # substrings of a class or id that identify a banner
    hint_names: tuple[str, ...] = ()  # substrings that need confirmation by the element's content
    topics: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    accept_labels: tuple[str, ...] = ()


class LinkRules(_Table, frozen=True):
    """Labels of links that are controls or boilerplate, not references."""

    ad_choice_labels: tuple[str, ...] = ()
    subscribe_labels: tuple[str, ...] = ()
    login_labels: tuple[str, ...] = ()
    ambiguous_labels: tuple[str, ...] = ()  # those of the above that also register for an event
    account_words: tuple[str, ...] = ()  # in a URL or label, make an ambiguous label a control
    event_words: tuple[str, ...] = ()  # in a URL, make an ambiguous label a reference
    filler_words: tuple[str, ...] = ()  # ignored when a label is compared
    control_prefixes: tuple[str, ...] = ()  # start a control's label in navigation or a footer
    legal_words: tuple[str, ...] = ()  # mark a link that is no evidence of site navigation
    widget_names: tuple[str, ...] = ()  # substrings of a class whose `data-href` is not a link


class PageRules(_Table, frozen=True):
    """The `[pages]` table of a rules file."""

    bot_check: Signature = Signature()
    parked: Signature = Signature()
    not_found: Signature = Signature()
    consent: ConsentRules = ConsentRules()
    links: LinkRules = LinkRules()
    title_filler_words: tuple[str, ...] = ()  # ignored when a title is compared
    exit_phrases: tuple[str, ...] = ()  # announce the target of an interstitial
    app_root_selectors: tuple[str, ...] = ()  # the mount points of script frameworks
