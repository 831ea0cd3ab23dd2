import csv
import random
import subprocess
import sys

import msgspec
import pytest

from analysis.text.classifier import Model
from analysis.text.tokenization import tokenize_page_text
from issuespider.inputs.readers.models import read_model
from issuespider.tools.training import fitting
from issuespider.tools.training.examples import Example, ExampleCollector
from tests.support.http_server import make_redirect
from tests.support.sample_texts import (
    BIRDS,
    TRAINS,
    generate_html,
    generate_text,
    write_training_directories,
)


def build_examples(indexes):
    return [
        Example(
            " ".join(tokenize_page_text("", generate_text(topic, n))),
            f"{topic[0]}{n}.org",
            topic == BIRDS,
        )
        for topic in (BIRDS, TRAINS)
        for n in indexes
    ]


def collect_examples(path, **options):
    collector = ExampleCollector(**options)
    collector.add_source(path)
    return collector


def test_workers_give_scikit_learns_probabilities():
    fitted = fitting.fit_classifier(build_examples(range(20)), 0.25)
    encoded = msgspec.json.encode(fitting.export_model(fitted, "birds"))
    model = msgspec.json.decode(encoded, type=Model)
    unseen = [*build_examples(range(20, 40)), Example("unknown", "", False)]
    probabilities = [model.predict_probability(example.words.split()) for example in unseen]
    assert probabilities == pytest.approx(fitting.predict_probabilities(fitted, unseen), abs=1e-5)


def test_workers_do_not_import_scikit_learn():
    code = "import sys, issuespider.spiders.worker; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_share_moves_the_odds_by_bayes_rule():
    examples = build_examples(range(12))
    balanced, rare = (
        fitting.predict_probabilities(fitting.fit_classifier(examples, s), examples)
        for s in (0.5, 0.1)
    )
    assert rare / (1 - rare) == pytest.approx(balanced / (1 - balanced) / 9)


def test_site_template_does_not_leak_across_folds():
    rng = random.Random(0)
    templated = [
        Example(f"site{site} own{site} w{rng.randrange(9)} p{page}", f"{site}.org", site % 2 == 0)
        for site in range(40)
        for page in range(5)
    ]
    (score,) = fitting.run_cross_validation(templated, 0.5, [0.5])
    assert (score.precision or 0) < 0.75


def test_train_from_directories(run_command, tmp_path):
    pages = write_training_directories(tmp_path / "pages")
    (pages / "yes" / "photo.jpg").write_bytes(b"\xff")
    output = run_command(
        "train", "--yes", pages / "yes", "--no", pages / "no", "--output", "birds.json"
    )
    assert "Yes: 12 pages of 12 sites" in output
    assert "not HTML or text: 1" in output
    assert "precision  recall" in output
    model = read_model("birds.json")
    assert (
        model.predict_probability(BIRDS.split()) > 0.5 > model.predict_probability(TRAINS.split())
    )
    run_command("train", pages, "--output", "birds.json")
    assert read_model("birds.json") == model


def test_other_file_is_not_overwritten(run_command, tmp_path):
    (tmp_path / "model.json").write_text('{"mine": 1}')
    assert "not a model" in run_command(
        "train", write_training_directories(tmp_path / "pages"), fails=True
    )
    assert (tmp_path / "model.json").read_text() == '{"mine": 1}'


def test_single_class_is_rejected(run_command, tmp_path):
    pages = write_training_directories(tmp_path / "pages")
    assert "12 for yes and 0 for no" in run_command("train", "--yes", pages / "yes", fails=True)


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_table_delimiter_and_encoding_are_detected(tmp_path, delimiter, encoding):
    rows = [
        ["My examples"], [], [" Text", "URL", "Label"],
        ["Café, tea; and\n" * 80, "www.a.org/x", "YES"], ["Trains", "", "0"], ["Later", "", ""],
    ]  # fmt: skip
    with (tmp_path / "t.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    collector = collect_examples(tmp_path / "t.csv")
    assert collector.examples == [
        Example(" ".join(["café tea and"] * 80), "a.org", True),
        Example("trains", "trains", False),
    ]
    assert collector.skipped_counts == {"rows with no label": 1}


def test_files_named_labels_and_contradictions(tmp_path):
    (tmp_path / "a.html").write_text("<link rel=canonical href=https://b.org/1><p>Herons")
    (tmp_path / "t.csv").write_text(
        "file,text,class\na.html,,Birds\n,Steam,rail\n,Both,birds\n,both,rail"
    )
    collector = collect_examples(tmp_path / "t.csv", positive_labels=["birds"])
    assert collector.examples == [("herons", "b.org", True), ("steam", "steam", False)]
    assert collector.skipped_counts == {"labelled both yes and no": 2}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b\n1,2", "needs a header"),
        ("text\nwords", "no `label` column"),
        ("text,label\nwords,maybe", "Line 2 of t.csv has the label 'maybe'"),
        ("label,text\nyes,one, two", "more cells"),
        ('label,text\nyes,"one\nno,two', "quotation mark"),
        ("file,label\ngone.html,yes", "names gone.html"),
    ],
)
def test_invalid_table_is_rejected(run_command, tmp_path, table, message):
    (tmp_path / "t.csv").write_text(table)
    assert message in run_command("train", "t.csv", fails=True)


def test_a_tables_urls_are_fetched(run_command, tmp_path, web):
    rows = ["url,label", f"{web.get_url('gone.localhost/')},yes"]
    for label, topic in ("yes", BIRDS), ("no", TRAINS):
        for n in range(10):
            web.pages[f"{label}{n}.localhost/old"] = make_redirect("/new")
            web.pages[f"{label}{n}.localhost/new"] = generate_html(topic, n)
            rows.append(f"{web.get_url(f'{label}{n}.localhost/old')},{label}")
    (tmp_path / "t.csv").write_text("\n".join(rows))
    output = run_command("train", "t.csv", "--allow-private", "--delay=0")
    assert "Yes: 10 pages" in output
    assert "with no text: 1" in output
    model, request_count = read_model("model.json"), len(web.requests)
    run_command("train", "t.csv", "--pages", next((tmp_path / "crawls").iterdir()))
    assert (read_model("model.json"), len(web.requests)) == (model, request_count)
