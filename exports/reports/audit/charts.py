"""The data behind an audit's charts, which audit.js draws."""

from typing import Any

from analysis.modes.audit.balloon_layout import compute_balloon_layout
from analysis.modes.audit.findings import describe_error
from analysis.modes.audit.resources import Audit, Resource, ResourceStatus
from analysis.records import ReferenceType
from exports.maps.colours import GREY, PALETTE

MAX_TREE_NODES = 10_000

_TYPE_COLOURS = {
    "page": PALETTE[0],
    "image": PALETTE[1],
    "style": PALETTE[3],
    "script": PALETTE[2],
    "media": PALETTE[4],
    "file": "#5b4a9e",
    "redirect": PALETTE[6],
}
_COLOURS = _TYPE_COLOURS | {"other site": GREY, "broken": "#a50f15"}
_TYPE_BY_CONTENT_TYPE = {
    "html": "page", "css": "style", "image/": "image", "script": "script", "video/": "media",
    "audio/": "media",
}  # fmt: skip
_TYPE_BY_USE = {
    ReferenceType.LINK: "page", ReferenceType.FRAME: "page", ReferenceType.IMAGE: "image",
    ReferenceType.STYLE: "style", ReferenceType.SCRIPT: "script", ReferenceType.MEDIA: "media",
}  # fmt: skip


def classify_resource(resource: Resource) -> str:
    """Return the type of `resource` by its content type or, after an error, by its reference."""
    if resource.redirect is not None:
        return "redirect"
    if not (200 <= resource.status < 300 and resource.content_type):
        return _TYPE_BY_USE.get(resource.use, "file")
    for substring, resource_type in _TYPE_BY_CONTENT_TYPE.items():
        if substring in resource.content_type:
            return resource_type
    return "file"


def build_chart_data(audit: Audit, linked_indices: list[int]) -> dict[str, Any]:
    """Return a row for each of `linked_indices`, parents first, and positions for the tree."""
    resources = audit.resources
    children: dict[int | None, list[int]] = {}
    for index in linked_indices:
        children.setdefault(resources[index].parent, []).append(index)
    sorted_indices = list(children.get(None, ()))
    for index in sorted_indices:  # breadth first: extended while iterated
        sorted_indices += sorted(
            children.get(index, ()), key=lambda child: _get_colour_rank(audit, child)
        )
    # Working external links would obscure the site's structure, so they are listed last, not drawn.
    tree_indices = {
        n
        for n in sorted_indices
        if resources[n].is_internal or audit.get_status(n) is ResourceStatus.BROKEN
    }
    for index in reversed(sorted_indices):
        if index in tree_indices and (parent := resources[index].parent) is not None:
            tree_indices.add(parent)
    sorted_indices.sort(key=lambda index: index not in tree_indices)
    row_by_index = {index: row for row, index in enumerate(sorted_indices)}
    parents = [
        None if (p := resources[index].parent) is None else row_by_index[p]
        for index in sorted_indices
    ]
    positions = compute_balloon_layout(parents[: min(len(tree_indices), MAX_TREE_NODES)])
    return {
        "colours": _COLOURS,
        "treeSize": len(tree_indices),
        "rows": [
            (
                *(resource.url, resource.status, _get_colour_key(audit, index), resource.depth),
                *(resource.inlinks, len(resource.targets), parent, audit.get_status(index)),
                *(describe_error(audit, index), classify_resource(resource)),
            )
            for index, parent in zip(sorted_indices, parents, strict=True)
            for resource in [resources[index]]
        ],
        "positions": [(round(position.real, 1), round(position.imag, 1)) for position in positions],
    }


def _get_colour_key(audit: Audit, index: int) -> str:
    resource = audit.resources[index]
    if audit.get_status(index) is ResourceStatus.BROKEN:
        return "broken"
    return classify_resource(resource) if resource.is_internal else "other site"


def _get_colour_rank(audit: Audit, index: int) -> int:
    return list(_COLOURS).index(_get_colour_key(audit, index))
