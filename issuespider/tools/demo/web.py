"""A synthetic web about a fictional tidal barrage, under domains reserved for examples."""

import random
from html import escape
from typing import NamedTuple

from issuespider.tools.demo.server import DemoResponse

TITLE = "The Skerry Firth tidal barrage (a made-up issue)"

# Each group's sites, the most prominent first: name, top-level domain and title.
_SITE_GROUPS = {
    "campaign": """savethefirth org Save the Firth; wadingbirds org Wading Bird Trust;
        salmonrun org Salmon Run Alliance; saltmarsh org Saltmarsh Society;
        nobarrage net No Barrage Now; anglers org Firth Anglers; sealwatch org Seal Watch;
        mudflats net Notes from the Mudflats; coastpath org Friends of the Coast Path;
        cocklers com Cockle Gatherers' Co-operative; wildlaw org Wild Law Clinic;
        eelgrass org Project Eelgrass; sailing net Skerry Sailing Club""",
    "industry": """firthpower com Firth Power; tidalforum org Tidal Industry Forum;
        turbines com Northern Turbines; gridlink com GridLink; skerryport com Port of Skerry;
        greenjobs org Green Jobs Coalition; caissons com Caisson Engineering;
        chamber org Skerry Chamber of Commerce; bluefund com Blue Horizon Fund;
        yestotides net Yes to Tides; dredging com Firth Dredging; cables com Seabed Cables""",
    "science": """estuarylab edu Estuary Laboratory; inquiry net The Barrage Inquiry;
        marine edu Institute of Marine Science; tidegauge net Tide Gauge Network;
        energy edu Centre for Energy Policy; sediment edu Sediment Research Group;
        birdcount org Winter Bird Count; floodmaps net Flood Map Service;
        fisheries edu School of Fisheries; climate edu Climate Futures Unit""",
    "press": """courier com The Skerry Courier; firthradio net Firth Radio;
        council org Skerry District Council; thetide com The Tide Weekly""",
}
_SUBJECTS = (
    "the impact assessment", "wintering birds", "the cost per megawatt hour", "flood risk",
    "jobs in the port", "salmon migration", "silt in the channel", "the lagoon alternative",
)  # fmt: skip
_PATHS = "", "news", "evidence", "links"
# The probability of a link to the most prominent site of another group.
_AFFINITY = {"science": 0.35, "press": 0.6}
_INTRA_GROUP_AFFINITY, _INTER_GROUP_AFFINITY = 1.1, 0.1
_DESIGNER_HOST = "webstudio.example.com"
_REDIRECTED_HOST = "skerrytidal.example.com"


class _Site(NamedTuple):
    host: str
    title: str
    group: str
    prominence: float


SEEDS = [
    "http://savethefirth.example.org/links",
    "http://wadingbirds.example.org/",
    f"http://{_REDIRECTED_HOST}/",
    "http://tidalforum.example.org/links",
    "http://estuarylab.example.edu/",
    "http://courier.example.com/",
    "http://barrage2009.example.net/",  # returns 404
]


def build_demo_web() -> dict[str, DemoResponse]:
    """Return the demo's responses, by URL."""
    rng = random.Random(4)
    sites = [
        _Site(f"{name}.example.{suffix}", title, group, rank**-0.5)
        for group, members in _SITE_GROUPS.items()
        for rank, member in enumerate(members.split(";"), 1)
        for name, suffix, title in [member.split(maxsplit=2)]
    ]
    responses = {
        f"http://{_REDIRECTED_HOST}/": DemoResponse(
            status=301, location="http://firthpower.example.com/"
        ),
        f"http://{_DESIGNER_HOST}/": DemoResponse("<title>Harbour Web Studio</title>"),
        "http://caissons.example.com/robots.txt": DemoResponse(
            "User-agent: *\nDisallow: /evidence"
        ),
    }
    for site in sites:
        linked_sites = [
            other for other in sites if other != site and _should_link(site, other, rng)
        ]
        has_credit = site.group == "industry" and rng.random() < 0.5
        for path in _PATHS:
            cited_sites = [other for other in linked_sites if path == "links" or rng.random() < 0.3]
            responses[f"http://{site.host}/{path}"] = DemoResponse(
                _render_page(site, path, cited_sites, has_credit, rng)
            )
    return responses


def _should_link(site: _Site, other: _Site, rng: random.Random) -> bool:
    affinity = _AFFINITY.get(other.group, 0.5 if site.group == "press" else _INTER_GROUP_AFFINITY)
    return rng.random() < other.prominence * (
        _INTRA_GROUP_AFFINITY if site.group == other.group else affinity
    )


def _render_page(
    site: _Site, path: str, cited_sites: list[_Site], has_credit: bool, rng: random.Random
) -> str:
    menu = " ".join(f'<a href="/{other}">{other or "home"}</a>' for other in _PATHS)
    anchors = []
    for other in cited_sites:
        page, subject_text = (
            ("", "") if path == "links" else ("evidence", f" on {rng.choice(_SUBJECTS)}")
        )
        anchors.append(
            f'<a href="http://{other.host}/{page}">{escape(other.title)}{subject_text}</a>'
        )
    credit = f'<a href="http://{_DESIGNER_HOST}/">Site by Harbour Web Studio</a>' * has_credit
    return (
        f"<!doctype html><title>{escape(site.title)}</title><nav>{menu}</nav>"
        f"<main><p>{'<p>'.join(anchors)}</main>"
        f'<footer><a href="https://wordpress.org/">Powered by WordPress</a> {credit}</footer>'
    )
