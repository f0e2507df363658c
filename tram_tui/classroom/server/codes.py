"""Codes that can be read off a board, and compared however they were typed."""

import hmac
import secrets
import unicodedata

JOIN_VARIABLE, TEACHER_VARIABLE = "TRAM_TUI_JOIN_CODE", "TRAM_TUI_TEACHER_CODE"

# No l, which looks like 1, and no c or q, which sound like k.
_SYLLABLES = [consonant + vowel for consonant in "bdfghjkmnprstvwz" for vowel in "aeiou"]


def new_code(words: int = 3) -> str:
    """Like bako-rimu-tesa. Three words make 2.6e11 codes."""
    return "-".join(secrets.choice(_SYLLABLES) + secrets.choice(_SYLLABLES) for _ in range(words))


def bare(code: str) -> str:
    """Without the case, spaces and dashes that people get wrong."""
    folded = unicodedata.normalize("NFKC", code).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Pd")


def matches(typed: str, code: str) -> bool:
    ours, theirs = (bare(each).encode(errors="replace") for each in (code, typed))
    return bool(ours) and hmac.compare_digest(ours, theirs)
