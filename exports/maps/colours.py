"""Colour schemes: the assignment of a map's nodes to coloured categories."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

from analysis.graphs.graph import Graph, Node
from analysis.postprocessing.term_frequencies import TermUsage
from analysis.urls.hosts import get_domain_type
from exports.maps.map_graph import MapGraph
from exports.maps.scene import Category

# Okabe and Ito's colours, distinguishable with any common form of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e3d52f")
GREY = "#9aa1ab"
TEXT_COLOUR, MUTED_COLOUR, TIE_COLOUR = "#1c2430", "#5d6775", "#66707d"
LAND_COLOURS = {False: "#e9ebee", True: "#cfdfec"}  # by whether a country has sites
_SHADES = "#a9d3ea", "#5aa6d6", "#1b6cae", "#0a2f66"
SCHEME_HEADINGS = {
    "domain": "Domain type",
    "cluster": "Cluster",
    "position": "Position",
    "tag": "Tag",
}

_TERMS_PREFIX = "Use of "
_POSITIONS = {
    (True, True): "gives and receives",
    (True, False): "only gives",
    (False, True): "only receives",
}


def build_colour_schemes(
    visible_graph: Graph, map_graph: MapGraph, selected_scheme: str
) -> dict[str, list[Category]]:
    """Return the categories of `visible_graph` by scheme heading. Term schemes come first if
    `map_graph` has term usage, then `selected_scheme`.
    """
    full_graph, clusters = map_graph.full_graph, map_graph.clusters
    sources = {source for source, _ in full_graph.ties}
    targets = {target for _, target in full_graph.ties}
    schemes: dict[str, tuple[Callable[[Node], str], str]] = {
        "domain": (lambda node: get_domain_type(node.site), ""),
        "cluster": (lambda node: f"cluster {n}" if (n := clusters[node.key]) else "", "none"),
        "position": (
            lambda node: _POSITIONS.get((node.key in sources, node.key in targets), ""),
            "no ties",
        ),
    }
    if any(node.tag for node in full_graph.nodes):
        schemes["tag"] = lambda node: node.tag, "no tag"
    result = {} if map_graph.usage is None else build_term_schemes(visible_graph, map_graph.usage)
    for scheme in sorted(schemes, key=lambda scheme: scheme != selected_scheme):
        get_category, blank_label = schemes[scheme]
        # Rank on the full graph, so that a colour has the same meaning on all its maps.
        ranked_names = [
            name for name, _ in Counter(map(get_category, full_graph.nodes)).most_common() if name
        ]
        result[SCHEME_HEADINGS[scheme]] = build_categories(
            list(map(get_category, visible_graph.nodes)), ranked_names, blank_label
        )
    return result


def get_colouring_options(heading: str) -> dict[str, str]:
    """Return the `MapOptions` values that select the colouring named `heading`, if any do."""
    if heading.startswith(_TERMS_PREFIX):
        return {"terms": heading.removeprefix(_TERMS_PREFIX)}
    return next(
        (
            {"colour": colour, "terms": ""}
            for colour in SCHEME_HEADINGS
            if SCHEME_HEADINGS[colour] == heading
        ),
        {},
    )


def build_term_schemes(
    visible_graph: Graph, usage: dict[str, TermUsage]
) -> dict[str, list[Category]]:
    """Return schemes that shade `visible_graph` by `usage`: of all terms, and of each term."""
    usages = [usage.get(node.site) for node in visible_graph.nodes]
    terms = list(next(iter(usage.values())).counts) if usage else []
    rates = {
        ", ".join(terms): [site_usage.per_thousand if site_usage else None for site_usage in usages]
    }
    rates |= {
        term: [site_usage.rates[term] if site_usage else None for site_usage in usages]
        for term in terms
    }
    return {_TERMS_PREFIX + name: _classify_rates(values) for name, values in rates.items()}


def _classify_rates(rates: list[float | None]) -> list[Category]:
    """Bin `rates` into classes of about equal size, with rounded boundaries."""
    nonzero_rates = sorted(filter(None, rates))
    boundaries = sorted(
        {float(f"{nonzero_rates[len(nonzero_rates) * n // 4]:.1g}") for n in (1, 2, 3)}
        if nonzero_rates
        else ()
    )
    range_labels = [f"{low:g} to {high:g}" for low, high in pairwise([0, *boundaries])]
    range_labels.append(f"{boundaries[-1]:g} or more" if boundaries else "")
    classes = [
        Category(f"{range_label} in 1,000 words", shade, [])
        for range_label, shade in zip(range_labels, _SHADES[-len(range_labels) :], strict=True)
    ]
    unused, unknown = Category("not used", "#f0dcb4", []), Category("no text", GREY, [])
    for index, rate in enumerate(rates):
        (
            unknown if rate is None else classes[bisect(boundaries, rate)] if rate else unused
        ).nodes.append(index)
    return [category for category in (*reversed(classes), unused, unknown) if category.nodes]


def build_categories(
    values: list[str], ranked_names: list[str], blank_label: str
) -> list[Category]:
    """Return categories for `values`, which has one entry per node.

    The most frequent values are coloured by their index in `ranked_names`. Other and empty values
    share a grey category, named `blank_label` if all of them are empty.
    """
    members = defaultdict(list)
    for index, value in enumerate(values):
        members[value].append(index)
    blank_indices = members.pop("", [])
    names = sorted(members, key=lambda name: (-len(members[name]), name))
    coloured_names, other_names = (
        sorted(names[: len(PALETTE)], key=ranked_names.index),
        names[len(PALETTE) :],
    )
    assigned_colours = {
        name: colour
        for name, colour in zip(ranked_names, PALETTE, strict=False)
        if name in coloured_names
    }
    free_colours = (colour for colour in PALETTE if colour not in assigned_colours.values())
    result = [
        Category(name, assigned_colours.get(name) or next(free_colours), members[name])
        for name in coloured_names
    ]
    if other_names or blank_indices:
        grey_indices = sorted(
            blank_indices + [index for name in other_names for index in members[name]]
        )
        result.append(Category("other" if other_names else blank_label, GREY, grey_indices))
    return result
