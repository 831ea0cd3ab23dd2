"""Parse the `strategies` and `topics` options."""

import re
from collections.abc import Sequence

from analysis.errors import UserError
from analysis.evaluation.benchmark import StrategyConfig
from analysis.evaluation.options import DEFAULT_STRATEGIES
from analysis.evaluation.topic_generation.topic import Topic
from issuespider.inputs.readers.strategies import read_strategy, resolve_strategy_factory

_FIXED_BATCH_STRATEGIES = "adaptive", "infospiders", "breadth-first"
_BATCH_SUFFIX = re.compile(r"(.+):([-+]?\d{1,9}|)", re.ASCII)
_ID_RANGE = re.compile(r"(\d{1,18})(?:-(\d{1,18}))?", re.ASCII)


def read_strategy_configs(raw_values: Sequence[str]) -> list[StrategyConfig]:
    """Return the distinct strategies in `raw_values`, or the default ones if it is empty."""
    configs = map(_parse_strategy_config, _split_tokens(raw_values) or DEFAULT_STRATEGIES)
    return list({config.name: config for config in configs}.values())


def select_topics(topics: Sequence[Topic], raw_values: Sequence[str]) -> list[Topic]:
    """Return the `topics` whose ids or id ranges are in `raw_values`, or all if it is empty."""
    selected_ids: set[int] = set()
    for token in _split_tokens(raw_values):
        if not (match := _ID_RANGE.fullmatch(token)):
            raise UserError(f"topics takes numbers and ranges, such as 0 3 5-9, not {token!r}.")
        id_range = range(int(match[1]), int(match[2] or match[1]) + 1)
        if not (matching_ids := {topic.topic_id for topic in topics if topic.topic_id in id_range}):
            known_ids = [topic.topic_id for topic in topics]
            raise UserError(
                f"There is no topic {token} with seeds. "
                f"The ids range from {min(known_ids)} to {max(known_ids)}."
            )
        selected_ids |= matching_ids
    return [topic for topic in topics if topic.topic_id in selected_ids or not selected_ids]


def _parse_strategy_config(token: str) -> StrategyConfig:
    match = _BATCH_SUFFIX.fullmatch(token)
    strategy = read_strategy(match[1] if match else token)
    batch = int(match[2] or 0) if match else 1
    if batch < 1:
        raise UserError(f"The batch in {token} must be at least 1, as in best-first:256.")
    if match and strategy in _FIXED_BATCH_STRATEGIES:
        raise UserError(f"{strategy} takes no batch. Only best-first, shark and your class do.")
    return StrategyConfig(strategy, batch, resolve_strategy_factory(strategy))


def _split_tokens(raw_values: Sequence[str]) -> list[str]:
    return re.findall(r"[^\s,;]+", " ".join(raw_values))
