import errno
from pathlib import Path

import pytest

from analysis.errors import UserError
from exports.output.atomic_write import replace_atomically, write_new_files


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_first_of_two_creators_is_not_overwritten(tmp_path, monkeypatch, has_hard_links):
    def raise_permission_error(path, target):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_hard_links:
        monkeypatch.setattr(Path, "hardlink_to", raise_permission_error)
    path = tmp_path / "a.txt"
    with (
        pytest.raises(FileExistsError) as raised,
        replace_atomically(path, overwrite=False) as slow,
    ):
        slow.write_bytes(b"second")
        write_new_files({path: ["first\n"]})
    assert raised.value.filename == str(path)
    assert read_files(tmp_path) == {"a.txt": b"first\n"}


def test_new_files_get_their_directory_and_errors_name_the_path(tmp_path):
    first_path, second_path = tmp_path / "new" / "a.txt", tmp_path / "new" / "b.txt"
    write_new_files({first_path: ["é", "\n"]})
    with pytest.raises(UserError, match=r"a\.txt exists, and is never overwritten"):
        write_new_files({first_path: ["other"], second_path: ["other"]})
    with pytest.raises(UserError, match=r"a\.txt cannot be written"):
        write_new_files({first_path / "c.txt": ["other"]})
    assert read_files(tmp_path / "new") == {"a.txt": "é\n".encode()}
