import pytest

from issuespider.cli import main


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in a temporary directory, and return its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, fails=False):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        output = "".join(capsys.readouterr())
        assert bool(exit_info.value.code) == fails, output
        return output

    return run_command
