import pytest

from exports.output.wording import format_command


@pytest.mark.parametrize(
    ("platform", "argument", "expected"),
    [
        ("linux", "my crawl", "'my crawl'"),
        ("win32", r"C:\crawls\a", r"C:\crawls\a"),
        ("win32", r"C:\it's R&D", '"C:\\it\'s R&D"'),
        ("win32", "my crawl\\", '"my crawl\\\\"'),
        ("win32", 'a "b"', '"a ""b"""'),
        ("win32", "", '""'),
    ],
)
def test_command_is_quoted_for_the_platform(platform, argument, expected):
    assert format_command(["issuespider", argument], platform) == f"issuespider {expected}"
