import pytest

from analysis.errors import UserError
from analysis.evaluation.options import DEFAULT_STRATEGIES
from analysis.evaluation.topic_generation.topic import Topic
from issuespider.tools.evaluation.choices import read_strategy_configs, select_topics

TOPICS = [Topic(topic_id, "", "birds", ()) for topic_id in (0, 1, 2, 5, 7)]


class Custom:
    def score(self, page, link):
        return 0


@pytest.mark.parametrize(
    ("raw_value", "names"),
    [
        ([], list(DEFAULT_STRATEGIES)),
        (["Best_First:1, shark:8", "best-first"], ["best-first", "shark:8"]),
        (
            [f"{__name__}:Custom", f"{__name__}.Custom:4"],
            [f"{__name__}:Custom", f"{__name__}.Custom:4"],
        ),
    ],
)
def test_strategies_are_normalized_and_deduplicated(raw_value, names):
    assert [config.name for config in read_strategy_configs(raw_value)] == names


@pytest.mark.parametrize(
    ("raw_value", "message"),
    [
        ("sharks", "Did you mean shark"),
        ("best-first:0", "at least 1"),
        ("best-first:", "at least 1"),
        ("adaptive:8", "takes no batch"),
        ("no_such_module.Custom", "cannot be imported"),
    ],
)
def test_a_bad_strategy_is_explained(raw_value, message):
    with pytest.raises(UserError, match=message):
        read_strategy_configs([raw_value])


def test_topics_are_selected_by_id_and_range():
    assert select_topics(TOPICS, []) == TOPICS
    assert [topic.topic_id for topic in select_topics(TOPICS, ["7,0", "2-6"])] == [0, 2, 5, 7]
    for raw_value, message in ("3-4", "no topic 3-4"), ("birds", "numbers and ranges"):
        with pytest.raises(UserError, match=message):
            select_topics(TOPICS, [raw_value])
