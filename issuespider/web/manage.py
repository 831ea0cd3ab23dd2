"""Run Django's management commands on a temporary database, e.g. `makemigrations`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import execute_from_command_line

from issuespider.web.configuration import SiteConfig, configure_django
from issuespider.web.options import ServeOptions

if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        site_config = SiteConfig(ServeOptions(), Path(directory), "http://localhost", False)
        site_config.app_directory.mkdir()
        configure_django(site_config)
        execute_from_command_line(sys.argv)
