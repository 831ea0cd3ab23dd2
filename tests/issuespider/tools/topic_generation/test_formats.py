import textwrap
from random import Random

import pytest

from analysis.errors import UserError
from analysis.evaluation.topic_generation.topic import Targets, Topic
from exports.output.atomic_write import write_new_files
from issuespider.tools.topic_generation.formats import (
    format_seeds_lines,
    format_targets_lines,
    read_targets,
    read_topics,
)

TARGETS = """\
START(0): http://dmoz.org/Science/Birds/
KEYWORDS(0): Science Birds
DESCRIPTION(0_0): Owls of the Côte d'Azur. Terns, and where they nest.
URLs(0_0):
http://owls.org/
http://terns.org/a,b
DESCRIPTION(0_1): Auks
URLs(0_1):
http://auks.org/

"""
SEEDS = """\
START(0): http://dmoz.org/Science/Birds/
KEYWORDS(0): Science Birds
DESCRIPTION(0): Owls of the Côte d'Azur. Terns, and where they nest.
URLs(0):
http://seed.org/

"""
TEXT = "Owls of the Côte d'Azur. Terns, and where they nest."
BIRDS = Topic(
    0,
    "http://dmoz.org/Science/Birds/",
    "Science Birds",
    (
        Targets(TEXT, ("http://owls.org/", "http://terns.org/a,b")),
        Targets("Auks", ("http://auks.org/",)),
    ),
    TEXT,
    ("http://seed.org/",),
)


def wrap_lines(text, width):
    return "\n".join(
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in text.split("\n")
    )


def write_and_read_topics(directory, targets, seeds, encoding="utf-8"):
    (directory / "t.txt").write_text(targets, encoding)
    (directory / "s.txt").write_text(seeds, encoding)
    return read_topics(directory / "t.txt", directory / "s.txt")


def test_both_formats_are_written_exactly():
    assert "".join(format_targets_lines([BIRDS])) == TARGETS
    assert "".join(format_seeds_lines([BIRDS])) == SEEDS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "reformat",
    [
        str,
        lambda text: textwrap.indent(wrap_lines(text, 20), " \t "),
        lambda text: "My topics\n\n" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace("\nhttp://", " http://"),
    ],
)
def test_reformatted_files_are_read(tmp_path, reformat, encoding):
    assert write_and_read_topics(tmp_path, reformat(TARGETS), reformat(SEEDS), encoding) == [BIRDS]


@pytest.mark.parametrize(
    ("targets", "seeds", "message"),
    [
        (SEEDS, TARGETS, r"t.txt, line 3: DESCRIPTION\(0\) belongs in a seeds file.*swapped"),
        (TARGETS, TARGETS, r"s.txt, line 3: DESCRIPTION\(0_0\) belongs in a targets file"),
        (TARGETS, SEEDS.replace("(0", "(4"), r"t.txt, line 1: topic 0 is not in .*s.txt"),
        (TARGETS, SEEDS + SEEDS.replace("(0", "(4"), r"s.txt, line 7: topic 4 is not in"),
        (TARGETS, SEEDS.replace("Birds/", "Bats/"), "line 1: .* not made together"),
        (TARGETS * 2, SEEDS, r"line 11: START\(0\) repeats line 1"),
        (TARGETS.replace("URLs(0_1", "URLs(1_1"), SEEDS, r"line 8: .* follow a START\(1\)"),
        (TARGETS.replace("_1", "_2"), SEEDS, r"no URLs\(0_1\) line"),
        (TARGETS.replace("/a,b", "/a\n,b"), SEEDS, "line 7: ',b' is not a URL"),
        (TARGETS, "http://seed.org/", "s.txt has no topics"),
        (TARGETS, SEEDS.replace("http://seed.org/", ""), "No topic in .* has seeds"),
    ],
)
def test_error_names_file_and_line(tmp_path, targets, seeds, message):
    with pytest.raises(UserError, match=message):
        write_and_read_topics(tmp_path, targets, seeds)


def test_topic_without_seeds_is_skipped_with_a_message(tmp_path, capsys):
    topics = [BIRDS, BIRDS._replace(topic_id=7, seeds=())]
    assert write_and_read_topics(
        tmp_path, "".join(format_targets_lines(topics)), "".join(format_seeds_lines(topics))
    ) == [BIRDS]
    assert capsys.readouterr().err.endswith("s.txt: 7\n")


def test_no_text_forges_a_label_even_if_the_file_is_wrapped(tmp_path):
    pieces = [
        "START(1):",
        "urls(0_0):",
        "URLs",
        "(0_1):",
        "http://x.org/",
        "a",
        *" \n\r\x85\u2028\0\ufeff",
    ]
    for seed in range(200):
        random = Random(seed)
        text = "".join(random.choices(pieces, k=12))
        targets = tuple(depth._replace(description=text) for depth in BIRDS.targets)
        written = "".join(format_targets_lines([Topic(0, text, text, targets)]))
        (tmp_path / "t.txt").write_text(wrap_lines(written, random.randint(5, 40)), "utf-8")
        (topic,) = read_targets(tmp_path / "t.txt")
        assert [depth.urls for depth in topic.targets] == [depth.urls for depth in targets]


def test_interrupted_write_leaves_no_file(tmp_path):
    def iter_until_interrupt():
        yield "START(0):"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_new_files({tmp_path / "t.txt": ["whole"], tmp_path / "s.txt": iter_until_interrupt()})
    assert list(tmp_path.iterdir()) == []


def test_concurrently_created_file_is_kept(tmp_path):
    def iter_with_race():
        (tmp_path / "t.txt").write_text("existing")
        yield "new"

    with pytest.raises(UserError, match="never overwritten"):
        write_new_files({tmp_path / "t.txt": iter_with_race()})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]
