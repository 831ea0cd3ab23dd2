"""A deterministic force-directed layout."""

import numpy as np
from numpy.typing import NDArray

from analysis.graphs.community_detection import NO_CLUSTER
from analysis.graphs.graph import Graph

type Points = NDArray[np.float64]  # one row of x and y for each node

_CLUSTER_ATTRACTION = 2.5  # weight factor of a tie within a cluster
_GRAVITY = 0.12
_SHORT_RANGE_REPULSION = 0.08  # spreads out the centre of a dense cluster
_EQUALIZATION_WEIGHT = 0.3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def generate_spiral_points(node_count: int) -> Points:
    """Return `node_count` points spread evenly over the unit disc, from the centre outwards."""
    index = np.arange(node_count)
    angle = index * _GOLDEN_ANGLE
    return np.sqrt((index + 0.5) / node_count)[:, None] * np.column_stack(
        [np.cos(angle), np.sin(angle)]
    )


def compute_force_layout(graph: Graph, clusters: dict[str, int]) -> Points:
    """Return the node positions of `graph`, centred on the origin with the major axis along x.

    Ties attract by the square root of their length, more strongly within `clusters`. Nodes repel
    by weighted degree, so the distance between clusters does not depend on their sizes.
    """
    node_count = len(graph.nodes)
    if node_count < 2:
        return np.zeros((node_count, 2))
    membership = np.array([clusters[node.key] for node in graph.nodes])
    attraction = np.zeros((node_count, node_count), np.float32)
    for (source, target), weight in graph.compute_undirected_weights().items():
        attraction[source, target] = attraction[target, source] = weight
    attraction[(membership[:, None] == membership) & (membership != NO_CLUSTER)] *= (
        _CLUSTER_ATTRACTION
    )
    mass = attraction.sum(axis=1)
    mass += max(float(mass.mean()) / 4, 1)  # so that low-degree nodes also repel
    attraction /= mass[:, None]
    repulsion = mass / mass.sum()

    points = _initialize_positions(membership).astype(np.float32)
    for step_size in np.geomspace(0.3, 0.003, 250 if node_count <= 400 else 100).tolist():
        x, y = points.T
        squared_distance = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-5
        strength = (
            repulsion
            / squared_distance
            * (1 + _SHORT_RANGE_REPULSION / (squared_distance + _SHORT_RANGE_REPULSION / 4))
        )
        strength -= attraction / np.sqrt(np.sqrt(squared_distance))
        force = points * (strength.sum(axis=1)[:, None] - _GRAVITY) - strength @ points
        points += force * (step_size / (np.hypot(*force.T) + 0.1))[:, None]
    return _normalize_orientation(_rescale_radii(points.astype(np.float64)))


def _initialize_positions(membership: NDArray[np.int_]) -> Points:
    cluster_ids = np.unique(membership)
    points = np.zeros((len(membership), 2))
    for cluster_id, centre in zip(
        cluster_ids, generate_spiral_points(len(cluster_ids)), strict=True
    ):
        members = membership == cluster_id
        points[members] = centre + generate_spiral_points(int(members.sum())) * np.sqrt(
            members.mean()
        )
    return points


def _rescale_radii(points: Points) -> Points:
    """Move outliers inwards, so that they do not dominate the scale."""
    points = points - points.mean(axis=0)
    distance = np.hypot(*points.T) + 1e-9
    uniform_radii = np.sqrt((distance.argsort(kind="stable").argsort() + 0.5) / len(points))
    original_radii = np.minimum(distance / np.quantile(distance, 0.9), 1.15)
    target_radii = (
        _EQUALIZATION_WEIGHT * uniform_radii + (1 - _EQUALIZATION_WEIGHT) * original_radii
    )
    scaled_points: Points = points * (target_radii / distance)[:, None]
    return scaled_points


def _normalize_orientation(points: Points) -> Points:
    """Rotate the major axis onto x, and mirror the first node to the upper left."""
    _, axes = np.linalg.eigh(points.T @ points)
    rotated_points = points @ axes[:, ::-1]
    mirrored_points: Points = rotated_points * np.where(rotated_points[0] > 0, -1, 1)
    return mirrored_points
