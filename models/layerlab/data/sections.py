"""Sections: runs of lines a few hundred words long, the unit of splitting and of duplicates.

Cuts depend on the text and not on its offset, so a passage that stands twice is cut the same way
twice. Sizes are in bytes, which works for scripts without spaces too.
"""

import re
import zlib
from collections.abc import Iterable, Iterator

MIN_BYTES = 600
MEAN_FURTHER_BYTES = 1000
MAX_BYTES = 8000
_PIECE = re.compile(r"\S.{0,1999}(?=\s|$)|\S{1,2000}", re.DOTALL)  # a very long line, cut at spaces


def sections(lines: Iterable[str]) -> Iterator[str]:
    """A blank line ends a document. Long documents stand alone and short ones are pooled."""
    pooled: list[str] = []  # whole short documents
    current: list[str] = []  # the part of this document that is in no section yet
    pooled_bytes = current_bytes = 0
    long_document, previous = False, b""
    for piece in _pieces(lines):
        cut = not piece
        if piece:
            encoded = piece.encode()
            current.append(piece)
            current_bytes += len(encoded)
            # Hashing two lines keeps a line that is often repeated from always or never cutting.
            drawn = zlib.crc32(previous + encoded) % MEAN_FURTHER_BYTES < len(encoded)
            cut = current_bytes >= (MIN_BYTES if drawn else MAX_BYTES)
            long_document |= current_bytes >= MIN_BYTES
            previous = encoded
        if not cut:
            continue
        if not long_document:
            pooled, pooled_bytes = pooled + current, pooled_bytes + current_bytes
        if pooled and (long_document or pooled_bytes >= MIN_BYTES):
            yield "\n".join(pooled)
            pooled, pooled_bytes = [], 0
        if long_document and current:
            yield "\n".join(current)
        current, current_bytes = [], 0
        if not piece:
            long_document, previous = False, b""
    if pooled:
        yield "\n".join(pooled)


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    """Stripped lines of bounded length, and an empty one after the last."""
    for line in lines:
        if len(line) <= 2000:
            yield line.strip()
        else:
            yield from (match[0].rstrip() for match in _PIECE.finditer(line))
    yield ""
