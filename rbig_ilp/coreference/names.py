"""Normalisation of personal names and titles as bibliographies write them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Combining accents, BibTeX accent commands and braces, and apostrophes.
_IGNORED_CHARACTERS = re.compile(r"[\u0300-\u036f]|\\['\"`^~]|[{}'’]")
_TOKEN = re.compile(r"[^\W_]+")
_LIST_SEPARATOR = re.compile(r"[;|\n&]|\band\b")
_SUFFIX = re.compile(r",? *\b(?:[JS]r|III|et al|others)\b\.?")
_INITIALS = re.compile(r"(?:[^\W\d_](?:\.[ -]*|[ -]+|$))+")
_NAME_CACHE_SIZE = 100_000


class Name(NamedTuple):
    """The last token of the family name, and the first token or the initial of the given name."""

    family: str
    given: str

    @property
    def key(self) -> str:
        """The blocking key, which all spellings of one person's name have in common."""
        return f"{self.family} {self.given[:1]}".strip()


def tokenize(text: str) -> list[str]:
    """Return the words of `text`, without case, accents and punctuation."""
    return _TOKEN.findall(_IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", text)).casefold())


@lru_cache(maxsize=_NAME_CACHE_SIZE)
def parse_name(text: str) -> Name:
    """Parse "Ada B. Lovelace", "Lovelace, A. B." or "Lovelace AB"."""
    text = _SUFFIX.sub("", text).strip(" ,")
    family, comma, given = text.partition(",")
    if not comma:
        family, given = _split_name_without_comma(text)
    given = given.strip()
    if _is_initials(given):
        given = given[:1]
    family_tokens = tokenize(family)
    given_tokens = tokenize(given)
    return Name(family_tokens[-1] if family_tokens else "", given_tokens[0] if given_tokens else "")


def parse_names(text: str) -> list[Name]:
    """Parse a list of names. A comma separates two names, unless a single word or initials are next to it."""
    raw_names: list[str] = []
    for item in _LIST_SEPARATOR.split(_SUFFIX.sub("", text)):
        pending_family = ""
        for part in filter(None, map(str.strip, item.split(","))):
            if pending_family and (_is_initials(part) or " " not in pending_family or " " not in part):
                raw_names[-1] = f"{pending_family}, {part}"
                pending_family = ""
            else:
                raw_names.append(part)
                pending_family = part
    return [name for name in map(parse_name, raw_names) if name.family]


def _split_name_without_comma(text: str) -> tuple[str, str]:
    """Return the family and the given name. The family name is last, unless only initials follow it."""
    words = text.split()
    initials_start = len(words)
    while initials_start > 1 and _is_initials(words[initials_start - 1]) and not _is_initials(words[0]):
        initials_start -= 1
    if initials_start < len(words):
        has_uppercase_family_name = words[0].isupper() and len(words[-1].strip(".")) > 1  # as in "ANNA LI"
        if not has_uppercase_family_name:
            return words[initials_start - 1], words[initials_start][0]
    given, _, family = " ".join(words).replace(".", " ").strip().rpartition(" ")
    return family, given


def _is_initials(text: str) -> bool:
    return bool(_INITIALS.fullmatch(text)) or (len(text) <= 2 and text.isupper())
