"""Renderings as WARC records, so that a replay needs neither a browser nor the page's scripts."""

import msgspec
from msgspec.structs import replace

from issuespider.protocol.renderer import Rendering, build_failed_rendering
from issuespider.sources.warc.reading import WarcRecord
from issuespider.sources.warc.writing import RENDERING_FIELD, encode_conversion


def encode_rendering(url: str, time: float, rendering: Rendering) -> bytes:
    """Return `rendering` as a WARC record. `url` and `time` identify the page's capture."""
    metadata = msgspec.json.encode(replace(rendering, dom=b"")).decode()
    return encode_conversion(url, time, rendering.dom, metadata)


def decode_rendering(record: WarcRecord) -> Rendering:
    """Return the rendering that `encode_rendering` stored in `record`."""
    metadata = record.fields.get(RENDERING_FIELD.lower(), "")
    try:
        return replace(msgspec.json.decode(metadata, type=Rendering), dom=record.block)
    except msgspec.DecodeError:
        return build_failed_rendering("the archive's rendering is damaged")
