"""Create and run series through the app's forms."""

from tests.support.http_server import wait_until


def create_series(client, key, **fields):
    """Repeat crawl `key`, and return the path of the series' page."""
    return client.submit_form(f"/crawls/{key}/repeat/", **fields).url.removeprefix(client.app.url)


def run_series(client, path, expected_state="finished"):
    """Press "Run now" at `path`, and return the new crawl's key once it has ended."""
    app = client.app
    previous_key = app.get_newest_key()
    client.post_fields(path, action="now")
    wait_until(lambda: app.get_newest_key() != previous_key)
    assert app.wait_for_end(app.get_newest_key()) == expected_state, client.get_text(path)
    return app.get_newest_key()
