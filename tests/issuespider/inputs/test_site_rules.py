import pytest

from analysis.errors import UserError
from analysis.rules.site_rules import load_default_rules
from issuespider.inputs.readers.site_rules import MAX_RULES_BYTES, read_site_rules
from tests.support.process_runner import run_cli

PLATFORM = '[[hosts.platforms]]\nhost = "a.org"\n'


def test_printed_rules_are_a_valid_rules_file(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text(run_cli("site-rules").stdout, encoding="utf-8-sig")
    assert read_site_rules(path) == load_default_rules()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[hosts", "not valid TOML"),
        ("[host]", "unknown key 'host'. Did you mean hosts?"),
        ("[hosts]\nshortners = []", "'hosts.shortners'. Did you mean shorteners?"),
        ('[hosts]\nshorteners = "a.org"', "hosts.shorteners: Expected array, got str. .* 'a.org'"),
        ('[hosts]\nshorteners = ["http://a.org"]', "hosts.shorteners: 'http://a.org' is not"),
        (PLATFORM + 'accounts = ["{user}"]', "hosts.platforms.accounts: .* placeholder {user}"),
        (PLATFORM + 'accounts = ["{name}.html"]', "text after a placeholder"),
        (PLATFORM + 'accounts = ["u/{name} -> {id}"]', "placeholder after ->"),
        (PLATFORM + 'account_pattern = "(a+)+$"', "account_pattern: .* is not allowed"),
        (
            '[[hosts.wrappers]]\nhosts = ["a.org"]',
            "hosts.wrappers.parameters: required for 'a.org'",
        ),
        ('[redirects]\nlogin_pages = ["a b"]', r"redirects.login_pages\[0\]: .* 'a b'"),
        pytest.param("#" * (MAX_RULES_BYTES + 1), "larger than the limit", id="size"),
    ],
)
def test_error_names_file_key_and_value(tmp_path, text, expected):
    path = tmp_path / "rules.toml"
    path.write_text(text)
    with pytest.raises(UserError, match=f"rules.toml.*{expected}"):
        read_site_rules(path)
