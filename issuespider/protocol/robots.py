"""What a site's robots.txt permits, by RFC 9309."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from protego import Protego

from analysis.records import Outcome, Robots
from analysis.urls.canonicalization import AddressKind
from analysis.urls.scope import Scope

MAX_ROBOTS_BYTES = 512 * 1024  # section 2.5 requires at least 500 KiB
MAX_CRAWL_DELAY = 30
PRODUCT_TOKEN = "issuespider"

_MAX_REDIRECTS = 5  # section 2.3.1.2
_DENYING_OUTCOMES = Outcome.RETRY_AFTER, Outcome.RATE_LIMITED, Outcome.PRIVATE
_BYTE_ORDER_MARK = re.compile(r"\A(?:\ufeff|\\xef(?:\\xbb)?)")  # complete or truncated
_RAW_BYTE = re.compile(r"\\x(?=[89a-f][\da-f])")  # how the store keeps bytes that are not UTF-8
# Line boundaries for str.splitlines, but not in section 2.2.
_NOT_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_USER_AGENT = re.compile(
    r"(?<![^\r\n])[ \t]*user[- ]?agent(?:[ \t]*:|[ \t])[ \t]*(\*(?![^\s#])|[\w*-]*)[^\r\n]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RobotsPolicy:
    """The rules of one origin. The default instance allows every URL."""

    rules: Protego | None = None
    blanket_denial: tuple[Outcome, str] | None = None  # the reason if no URL may be requested
    delay: float = 0

    def get_denial(self, url: str) -> tuple[Outcome, str] | None:
        """Return the outcome and detail if `url` may not be requested, or else None."""
        if self.rules and not self.rules.can_fetch(url, PRODUCT_TOKEN):
            return Outcome.DISALLOWED, "its robots.txt disallows this page"
        return self.blanket_denial


def parse_rules(text: str) -> Protego:
    """Return the rules in `text`, the content of a robots.txt."""
    text = _NOT_LINE_ENDS.sub(" ", _BYTE_ORDER_MARK.sub("", text))
    return Protego.parse(_USER_AGENT.sub(_normalize_agent_line, _RAW_BYTE.sub("%", text)))


def _normalize_agent_line(line: re.Match[str]) -> str:
    """Reduce a user-agent `line` to PRODUCT_TOKEN, "*" or "-", by its whole token (section 2.2.1).

    Protego would match "issue" and not "issuespider/1.0". It also copies each rule for each agent
    of its group, which can take gigabytes for a file within the size limit.
    """
    name = line[1].lower()
    if name != "*":
        name = PRODUCT_TOKEN if name.strip("*") == PRODUCT_TOKEN.lower() else "-"
    return f"User-agent: {name}"


def follow_robots_chain(
    origin: str, robots_by_url: Mapping[str, Robots], scope: Scope
) -> tuple[list[Robots], str | None]:
    """Return the redirect chain of `origin` in `robots_by_url`, and its first missing URL."""
    chain: list[Robots] = []
    url: str | None = origin + "robots.txt"
    while url and len(chain) <= _MAX_REDIRECTS:
        if url not in robots_by_url:
            return chain, url
        chain.append(robots_by_url[url])
        url = robots_by_url[url].redirect
        if url and scope.get_address(url).kind in (AddressKind.EXCLUDED, AddressKind.SOCIAL):
            break
    return chain, None


def build_robots_policy(chain: list[Robots], *, apply_delay: bool = True) -> RobotsPolicy:
    """Return the policy of the last response in `chain`, with its Crawl-delay if `apply_delay`."""
    outcome, status, detail = chain[-1].outcome, chain[-1].status, chain[-1].detail
    if outcome is Outcome.READ:
        rules = parse_rules(chain[-1].text)
        delay = (rules.crawl_delay(PRODUCT_TOKEN) or 0) if apply_delay else 0
        if delay <= MAX_CRAWL_DELAY:
            return RobotsPolicy(rules, delay=delay)
        outcome, detail = Outcome.CRAWL_DELAY, f"it asks for {delay:g} s between pages"
    elif outcome is Outcome.MISSING:  # from an archive
        return RobotsPolicy()
    elif outcome not in _DENYING_OUTCOMES and not (outcome is Outcome.BLOCKED and status >= 500):
        if 0 < status < 500 or outcome is Outcome.BLOCKED:  # "unavailable", section 2.3.1.3
            return RobotsPolicy()
        if status or len(chain) > 1:  # "unreachable", section 2.3.1.4, though the host responded
            outcome, detail = Outcome.ROBOTS_UNREADABLE, f"its robots.txt gave: {detail}"
    return RobotsPolicy(blanket_denial=(outcome, detail))
