"""Time an audit beside LinkChecker: `python -m benchmarks.audit DIRECTORY`.

It needs nginx and linkchecker. DIRECTORY is a site to serve, such as Debian's
/usr/share/doc/python3/html. Other sites are not requested.
"""

import argparse
import csv
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import time_command
from benchmarks.web import PORT
from issuespider.runtime.terminal import print_table

ROOT_URL = f"http://127.0.0.1:{PORT}/"
_NGINX_CONFIG = """
daemon off; pid {work}/pid; error_log /dev/null; events {{}}
http {{
  include /etc/nginx/mime.types; access_log off;
  server {{ listen 127.0.0.1:{port}; root "{site}"; add_header LinkChecker fast always; }}
}}
"""
# LinkChecker goes past 10 requests a second only for a server that sends the header above.
_LINKCHECKER_CONFIG = "[checking]\nmaxrequestspersecond=100000\n[output]\nwarnings=0\nstatus=0\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--linkchecker", default="linkchecker", help="the program")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        work_directory = Path(directory)
        work_directory.chmod(0o777)  # started as root, LinkChecker becomes nobody
        config = _NGINX_CONFIG.format(work=work_directory, port=PORT, site=arguments.site.resolve())
        (work_directory / "nginx.conf").write_text(config)
        (work_directory / "rc").write_text(_LINKCHECKER_CONFIG)
        audit_command = [
            sys.executable,
            "-m",
            "issuespider",
            "audit",
            "--seeds",
            ROOT_URL,
            "--allow-private",
        ]
        audit_command += [
            "--delay=0",
            "--concurrency=10",
            "--external=false",
            f"--out={work_directory}/audit",
        ]
        peer_command = [
            arguments.linkchecker,
            f"--config={work_directory}/rc",
            "--output=none",
            ROOT_URL,
        ]
        peer_command += [f"--file-output=csv/utf-8/{work_directory}/theirs.csv"]
        with subprocess.Popen(["nginx", "-c", work_directory / "nginx.conf"]) as nginx:
            try:
                time.sleep(0.5)
                timings = (
                    time_command(audit_command),
                    time_command(peer_command, ok_exit_codes={0, 1}),
                )  # 1: it found broken links
            finally:
                nginx.terminate()
        with (work_directory / "audit/broken.csv").open() as file:
            broken_urls = {row["url"] for row in csv.DictReader(file)}
        with (work_directory / "theirs.csv").open() as file:
            rows = csv.DictReader((line for line in file if line[0] != "#"), delimiter=";")
            peer_urls = {
                (row["url"] or row["urlname"]).partition("#")[0]
                for row in rows
                if row["valid"] == "False"
            }
    table = zip(("issuespider", "LinkChecker"), timings, (broken_urls, peer_urls), strict=True)
    print_table(
        [
            ("checker", "seconds", "peak MB", "broken"),
            *(
                (name, round(t.seconds, 1), round(t.megabytes), len(urls))
                for name, t, urls in table
            ),
        ]
    )
    for name, urls in (
        ("ours", broken_urls - peer_urls),
        ("LinkChecker's", peer_urls - broken_urls),
    ):
        print(f"Only {name}: {' '.join(sorted(urls)) or 'none'}")


if __name__ == "__main__":
    main()
