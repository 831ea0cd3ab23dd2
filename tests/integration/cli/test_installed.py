"""The wheel is self-contained: nothing is read from the checkout."""

import shutil
import subprocess
import sys
import sysconfig

from tests.support.process_runner import build_environment, copy_project


def test_the_demo_runs_from_a_wheel(tmp_path):
    source = copy_project(tmp_path / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.rmtree(source)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "installed", "zip")
    # With -S our libraries are on the path, but the link to the checkout is not followed.
    path = f"{tmp_path / 'installed'}:{sysconfig.get_path('purelib')}"
    command = [sys.executable, "-S", "-m", "issuespider", "demo"]
    subprocess.run(command, cwd=tmp_path, env=build_environment(PYTHONPATH=path), check=True)
    assert "savethefirth.example.org" in (tmp_path / "crawls/demo/report.html").read_text()
