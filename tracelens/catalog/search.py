"""Ruling runs out of a text search from their bytes, without decoding them."""

import re
from collections.abc import Callable

# Ways to write an ASCII letter or digit, or a character that lower-cases to one.
_DISGUISED = re.compile(rb"\\u(?:00[3-7]|0130|212a)")
_LOWERS_TO_ASCII = ("\u0130".encode(), "\u212a".encode())
# Words that decoding can put where the file has none: placeholders, and respelt values.
_MADE_UP = "null true false image binary data document audio video file kb unnamed"


def sieve(lowered: str) -> Callable[[bytes], bool] | None:
    """A test that passes the bytes of every run that mentions the text, and few others."""
    words = [word for word in re.findall(r"[a-z0-9_]+", lowered) if word not in _MADE_UP]
    if not words:
        return None
    word = max(words, key=len).encode()

    def may_mention(data: bytes) -> bool:
        data = data.lower()
        if word in data or _DISGUISED.search(data):
            return True
        return not data.isascii() and any(letter in data for letter in _LOWERS_TO_ASCII)

    return may_mention
