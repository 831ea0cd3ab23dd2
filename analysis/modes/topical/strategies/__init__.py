"""The built-in strategies, which select the next pages to fetch."""

from analysis.modes.topical.strategies.adaptive import Adaptive
from analysis.modes.topical.strategies.classic import BestFirst, BreadthFirst
from analysis.modes.topical.strategies.infospiders import InfoSpiders
from analysis.modes.topical.strategies.interface import StrategyFactory
from analysis.modes.topical.strategies.shark import Shark

BUILT_IN_STRATEGIES: dict[str, StrategyFactory] = {
    "adaptive": Adaptive,
    "best-first": BestFirst,
    "shark": Shark,
    "infospiders": InfoSpiders,
    "breadth-first": BreadthFirst,
}
