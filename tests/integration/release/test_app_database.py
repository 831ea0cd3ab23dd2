"""The app's database of release 0.1.0 migrates without data loss.

It has two series with one run each. Both originals were shared, and one was then made private.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.integration.release.sample_web import PAGES
from tests.support.http_server import wait_until
from tests.support.web_app import AppClient, AppServer, run_django_script

DATA_DIRECTORY = Path(__file__).parent / "data"
TABLES = "web_user", "web_series", "web_crawl", "web_actor", "web_news"
# The indexer adds new options, and marks the three crawls that have no directory here as failed.
INDEXER_COLUMNS = {"stamp", "options", "settings", "state", "problem"}
# A crawl and a seed check, as that release's queue stored them.
INSERT_QUEUED_TASKS = """
UPDATE web_crawl SET state = 'queued', finished = NULL, is_launched_here = TRUE, ticket = 'crawl',
    pace = '{"delay": 0}' WHERE place = 'colink';
INSERT INTO web_seedlist (key, title, created, urls, size, checks, is_checking, problem)
VALUES ('seeds', 'Seeds', datetime(), '["http://a.org/"]', 1, '{}', TRUE, '');
INSERT INTO django_tasks_database_dbtaskresult (
    id, task_path, args_kwargs, queue_name, priority, backend_name, run_after, enqueued_at,
    exception_class_path, traceback, worker_ids, status
)
SELECT lower(hex(randomblob(16))), 'issuespider.web.running.' || column1,
    json_object('args', json_array(column2), 'kwargs', json_object()), column3, 0, 'default',
    datetime(), datetime(), '', '', '[]', 'READY'
FROM (VALUES ('run_crawl', 'crawl', 'crawls'), ('check_seeds', 'seeds', 'quick'));
"""
MIGRATE_AND_LOAD_TASKS = """
from django_tasks_db.models import DBTaskResult
call_command("migrate", verbosity=0)
print(*sorted(row.task.name for row in DBTaskResult.objects.all()))
"""


def load_rows(path, table):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table} ORDER BY id")]


def test_migration_preserves_rows_and_makes_series_private(tmp_path):
    directory, original_path = tmp_path / "crawls", DATA_DIRECTORY / "app.sqlite3"
    shutil.copytree(DATA_DIRECTORY / "colink", directory / "colink")
    (directory / ".app").mkdir()
    migrated_path = shutil.copy(original_path, directory / ".app/app.sqlite")
    with AppServer(directory) as app:
        shared_flags = app.execute_sql("SELECT is_shared FROM web_crawl ORDER BY id")
        assert shared_flags == [(True,), (True,), (False,), (False,)]
        assert app.execute_sql("SELECT is_shared FROM web_series") == [(False,), (False,)]
        assert app.execute_sql("SELECT name FROM web_user WHERE NOT was_approved") == [("Waiting",)]

        admin, member = AppClient(app), AppClient(app)
        admin.log_in("admin")
        member.log_in("member")
        assert "Shared original" in member.get_text("/archive/")
        assert "Withdrawn original private" in member.get_text("/series/")
        assert admin.get(f"/crawls/{app.get_newest_key()}/").status_code == 404
        assert "Welcome" in admin.get_text("/lobby/")

    for table in TABLES:
        expected_rows, rows = load_rows(original_path, table), load_rows(migrated_path, table)
        columns = expected_rows[0].keys() - INDEXER_COLUMNS - {"is_shared", "last_login"}
        if table == "web_actor":  # the indexer inserts them again
            columns -= {"id"}
        assert select_columns(rows, columns) == select_columns(expected_rows, columns), table


def test_queued_tasks_load_and_run_after_the_migration(tmp_path, web):
    web.pages, directory = PAGES, tmp_path / "crawls"
    shutil.copytree(DATA_DIRECTORY / "unfinished", directory / "colink")
    (directory / ".app").mkdir()
    path = shutil.copy(DATA_DIRECTORY / "app.sqlite3", directory / ".app/app.sqlite")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(INSERT_QUEUED_TASKS)
    assert run_django_script(directory, MIGRATE_AND_LOAD_TASKS) == "check_seeds run_crawl\n"
    with AppServer(directory, "--allow-private", proxy=web.proxy) as app:
        ((key,),) = app.execute_sql("SELECT key FROM web_crawl WHERE place = 'colink'")
        assert app.wait_for_end(key) == "finished"
        assert (directory / "colink/ties.csv").exists()
        ((checks,),) = wait_until(
            lambda: app.execute_sql("SELECT checks FROM web_seedlist WHERE NOT is_checking")
        )
        assert "fine" in checks


def select_columns(rows, columns):
    return sorted([repr(row[name]) for name in sorted(columns)] for row in rows)
