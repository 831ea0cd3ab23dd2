"""Read the model file that `issuespider train` writes."""

from pathlib import Path

import msgspec

from analysis.errors import UserError
from analysis.text.classifier import MODEL_FORMAT, MODEL_VERSION, Model
from issuespider.inputs.files import read_file_prefix

MAX_MODEL_BYTES = 8 << 20


class _ModelHeader(msgspec.Struct):
    format: str
    version: int


def read_model(value: object) -> Model:
    """Return the model in the file `value`, or `value` itself if it is a model."""
    if isinstance(value, Model):
        return value
    path = Path(str(value).strip()).expanduser()
    content = _read_content(path)
    version = _parse_version(content)
    if version is None:
        raise UserError(f"{path} is not a model. Make one with issuespider train.")
    if version > MODEL_VERSION:
        raise UserError(f"{path} was written by a newer issuespider. Upgrade to use it.")
    try:
        return msgspec.json.decode(content, type=Model)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"The model {path} is damaged: {error}. Train it again.") from error


def is_model(path: Path) -> bool:
    """Return whether `path` is a model file of any version."""
    try:
        return _parse_version(_read_content(path)) is not None
    except UserError:
        return False


def _read_content(path: Path) -> bytes:
    content = read_file_prefix(path, MAX_MODEL_BYTES + 1)
    if len(content) > MAX_MODEL_BYTES:
        raise UserError(f"{path} is larger than a model's limit of {MAX_MODEL_BYTES >> 20} MB.")
    return content


def _parse_version(content: bytes) -> int | None:
    try:
        header = msgspec.json.decode(content, type=_ModelHeader)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None
    return header.version if header.format == MODEL_FORMAT else None
