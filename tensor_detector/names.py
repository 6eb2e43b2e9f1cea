"""Names of objects and contexts: kept as given, matched regardless of case and spacing."""

import difflib
import unicodedata
from collections.abc import Iterable

from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.limits import MAX_NAME_LENGTH

DEFAULT_CONTEXT = "default"


def clean_name(name: str) -> str:
    """The name as it is stored and shown: trimmed, with single spaces."""
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(
            ErrorCode.LIMIT_EXCEEDED, f"A name can have at most {MAX_NAME_LENGTH} characters."
        )
    cleaned = " ".join(name.split())
    if not cleaned:
        raise UserError(ErrorCode.BAD_NAME, "The name is empty.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise UserError(ErrorCode.BAD_NAME, "The name holds a character that is not text.")
    return cleaned


def name_key(name: str) -> str:
    """Equal for names that mean the same thing: "Tea Cup", "teacup " and "TEA  CUP"."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(name: str, known: Iterable[str]) -> str | None:
    key = name_key(name)
    return next((candidate for candidate in known if name_key(candidate) == key), None)


def known_name(name: str, known: Iterable[str], kind: str = "object") -> str:
    """The known spelling of `name`, or an error that suggests the nearest one."""
    name = clean_name(name)
    spellings = {name_key(candidate): candidate for candidate in known}
    if name_key(name) in spellings:
        return spellings[name_key(name)]
    nearest = difflib.get_close_matches(name_key(name), spellings, n=1, cutoff=0)
    ending = f"; did you mean {spellings[nearest[0]]}?" if nearest else "."
    raise UserError(ErrorCode.UNKNOWN_OBJECT, f"I know no {kind} called {name}{ending}")
