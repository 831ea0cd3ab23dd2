import errno
from pathlib import Path

import pytest

from analysis.errors import UserError
from exports.output.atomic_write import write_text
from exports.output.output_manifest import stage_outputs


def write_outputs(directory, text, *names):
    with stage_outputs(directory, names) as staging:
        for name in names:
            write_text(staging / name, [text])


def test_only_unedited_outputs_are_replaced(tmp_path):
    write_outputs(tmp_path, "first", "a.csv", "b.csv")
    write_outputs(tmp_path, "second", "a.csv")
    (tmp_path / "b.csv").write_text("edited")
    (tmp_path / "c.csv").write_text("mine")
    with pytest.raises(UserError, match=r"holds b\.csv, c\.csv, which"):
        write_outputs(tmp_path, "third", "a.csv", "b.csv", "c.csv")
    assert [(tmp_path / f"{n}.csv").read_text() for n in "abc"] == ["second", "edited", "mine"]


def test_an_interruption_between_two_files_leaves_both_replaceable(tmp_path, monkeypatch):
    write_outputs(tmp_path, "first", "a.csv", "b.csv")
    replace = Path.replace

    def replace_until_b(path, target):
        if target == tmp_path / "b.csv":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_b)
        write_outputs(tmp_path, "second", "a.csv", "b.csv")
    assert [(tmp_path / f"{name}.csv").read_text() for name in "ab"] == ["second", "first"]
    write_outputs(tmp_path, "third", "a.csv", "b.csv")
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == ["third"] * 2


def test_permission_error_names_the_output_and_not_the_temporary_file(tmp_path, monkeypatch):
    def raise_permission_error(path):  # as a read-only directory does, though not to root
        raise OSError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", raise_permission_error)
    with pytest.raises(PermissionError) as raised:
        write_outputs(tmp_path, "", "a.csv")
    assert raised.value.filename == str(tmp_path / "a.csv")
