"""A real scrapyd with the project deployed. Its environment has only the dependencies."""

import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.http_server import wait_until
from tests.support.process_runner import BIN, ROOT, build_environment, copy_project
from tests.support.redis_server import find_free_port, is_listening


class Scrapyd:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/"

    def _call_api(self, path, fields=None):
        data = fields and urlencode({"project": "issuespider"} | fields).encode()
        with build_opener(ProxyHandler({})).open(self.url + path, data) as response:
            payload = json.load(response)
        assert payload["status"] == "ok", payload
        return payload

    def schedule_job(self, spider, **options):
        return self._call_api("schedule.json", {"spider": spider, **options})["jobid"]

    def cancel_job(self, job_id):
        self._call_api("cancel.json", {"job": job_id})

    def list_running_jobs(self):
        return self._call_api("listjobs.json?project=issuespider")["running"]

    def wait_for_job(self, job_id):
        wait_until(lambda: self._call_api(f"status.json?job={job_id}")["currstate"] == "finished")

    def wait_until_running(self, job_count):
        wait_until(lambda: self._call_api("daemonstatus.json")["running"] == job_count)


def load_documented_steps(tmp_path, port):
    """Return the manual's server and deployment scripts, for `tmp_path` and `port`."""
    section = (ROOT / "docs/distributed.md").read_text().partition("## scrapyd")[2]
    section = section.replace("/srv/scrapyd", str(tmp_path)).replace("/srv", str(tmp_path))
    section = section.replace("localhost:6800", f"127.0.0.1:{port}")
    return re.findall(r"```bash\n(.*?)```", section, re.DOTALL)


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def create_environment(directory):
    """Create a virtual environment in `directory` with only the dependencies, offline."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
    # A A directory named in a .pth file is on the path, but its own .pth files are not followed.
    (packages,) = (directory / "lib").glob("*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    write_script(directory / "bin/scrapyd", f"exec {directory}/bin/python {BIN / 'scrapyd'}")


@contextmanager
def run_scrapyd(tmp_path, env, *, in_checkout=False):
    """Start scrapyd and deploy to it as the manual says, or else `in_checkout`, as it forbids."""
    port = find_free_port()
    server_steps, deployment_steps = load_documented_steps(tmp_path, port)
    create_environment(tmp_path / "venv")
    source = copy_project(tmp_path / "source")
    config = source / "scrapy.cfg"
    config.write_text(config.read_text().replace("localhost:6800", f"127.0.0.1:{port}"))
    write_script(source / "run", f'exec {BIN}/"$@"')
    for directory in (tmp_path, source):
        settings = f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\n"
        (directory / "scrapyd.conf").write_text(settings)
    env = {name: value for name, value in env.items() if name != "PYTHONPATH"}
    command = (
        tmp_path / "venv/bin/scrapyd" if in_checkout else server_steps[server_steps.index("cd ") :]
    )
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["bash", "-ec", command], cwd=source, env=env, start_new_session=True, **output
    ) as server:
        try:
            wait_until(lambda: is_listening(port))
            scrapyd = Scrapyd(port)
            scrapyd.run_step = lambda step: subprocess.check_output(
                ["bash", "-ec", step], cwd=source, env=build_environment(), text=True
            )
            deploy_step, _, scrapyd.schedule_step = deployment_steps.partition("\n")
            assert '"status": "ok"' in scrapyd.run_step(deploy_step)
            yield scrapyd
        finally:
            os.killpg(server.pid, signal.SIGTERM)
