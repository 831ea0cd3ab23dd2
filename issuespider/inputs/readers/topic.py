"""The `description` and `examples` options."""

from collections import Counter
from itertools import islice
from pathlib import Path

from analysis.errors import UserError
from analysis.options.topical import Examples
from issuespider.inputs.files import find_existing_file, resolve_file_option
from issuespider.inputs.html_files import HTML_SUFFIXES, iter_directory_entries, read_file_entry
from issuespider.inputs.option_parser import VALUE_SEPARATOR
from issuespider.inputs.seeds import read_urls
from issuespider.parsing.main_text import MAX_TEXT_CHARACTERS
from issuespider.storage.page_store import STORE_NAME

MAX_EXAMPLES = 200


def read_description(value: object) -> str:
    """Return the text of `value`, or of the file that it names, on one line."""
    text = str(value).strip()
    path = None
    if len(text.encode(errors="replace")) < 256:
        # A sentence may end in what looks like a file's name.
        path = find_existing_file(text) if " " in text else resolve_file_option(value)
    if path:
        entry = read_file_entry(path)
        if not (text := f"{entry.title} {entry.text}".strip()):
            raise UserError(f"{path} has no text.")
    elif len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(
            f"The description is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters."
        )
    return " ".join(text.split())


def read_examples(value: object) -> Examples:
    """Return the texts of the saved pages and directories in `value`, and the URLs in the rest."""
    values = value if isinstance(value, list | tuple) else str(value).split(VALUE_SEPARATOR)
    texts, seed_sources = [], []
    for item in filter(None, (str(item).strip() for item in values)):
        is_path_like = "://" not in item and len(item.encode(errors="replace")) < 256
        path = Path(item).expanduser() if is_path_like else None
        if path and path.is_dir() and not (path / STORE_NAME).exists():
            entries = iter_directory_entries(path, Counter())
        elif path and path.is_file() and path.suffix.lower() in HTML_SUFFIXES:
            entries = iter([read_file_entry(path)])
        else:
            seed_sources.append(item)
            continue
        page_texts = [f"{entry.title}\n{entry.text}" for entry in islice(entries, MAX_EXAMPLES + 1)]
        if not any(map(str.strip, page_texts)):
            raise UserError(f"{item} has no saved page with text.")
        texts += page_texts
    examples = Examples(read_urls(seed_sources, "examples") if seed_sources else (), tuple(texts))
    if seed_sources and not examples.urls:
        raise UserError("examples has no URL. Give plain text as the description.")
    if len(examples) > MAX_EXAMPLES:
        raise UserError(f"There are more than {MAX_EXAMPLES} examples, which is the limit.")
    return examples
