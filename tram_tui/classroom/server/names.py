"""What may be a name. Names are shown to the teacher, and are never used as paths."""

import unicodedata

from tram_tui.classroom.room.door import TEACHER
from tram_tui.errors import InputError

LONGEST = 32
_JOINERS = " ._-'"
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"


def clean_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFKC", typed).split(" ")).strip(" ")
    if not (0 < len(name) <= LONGEST and name[0].isalnum() and all(map(_belongs, name))):
        raise InputError(
            f"A name is up to {LONGEST} letters and digits, with . _ - or ' between them."
        )
    return TEACHER if name_key(name) == TEACHER else name


def name_key(name: str) -> str:
    """The same for every way of typing one name."""
    return unicodedata.normalize("NFKC", name.casefold())


def _belongs(character: str) -> bool:
    written = unicodedata.category(character)[0] in "LMN" and character not in _BLANK_LETTERS
    return written or character in _JOINERS
