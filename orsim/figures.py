"""Finds the numbers, identifiers and names in a text: the things that a paraphrase must leave as they are."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL = {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_MULTIPLES = {"quarter": "0.25", "third": "0.333", "half": "0.5", "twice": "2", "double": "2", "triple": "3"}
_SCALES = {"dozen": 12, "hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9}

_WORD = rf"(?:{'|'.join([*_SMALL, *_TENS, *(scale for scale in _SCALES if scale != 'k')])})\b"
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![\w)%.-])[-\u2212](?=\.?\d)|\bminus\s)?(?:
        (?P<hour>\d\d?):(?P<minute>\d\d)(?!\d)
        | (?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)
          (?:\s?(?P<scale>{"|".join(_SCALES)})\b)?
        | \b(?P<words>{_WORD}(?:(?:[\s-]|(?<=hundred)\sand\s){_WORD})*)
        | \b(?P<multiple>half|twice|double|triple|(?<=\ba\s)(?:quarter|third))(?![\w-]|\sparty)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# As in shelf_area, M3, maxLoad and plan.json.
_IDENTIFIER = re.compile(r"\b(?:\w+_\w+|[^\W\d]+\d\w*|[a-z]{2,}[A-Z]\w+|\w+\.(?:json|csv|md|txt|xlsx|parquet))\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+\b|\b[A-Z]{3,}\b")
_LIST_MARKER = re.compile(r"^[ \t]*(\d\d?)[.)] ", re.MULTILINE)


class Figures(NamedTuple):
    numbers: frozenset[str]  # In one spelling, so that "1,200", "1200.0" and "twelve hundred" are the same.
    pronouns: frozenset[str]  # "One" and "the two" can stand for a number, but seldom state one.
    identifiers: frozenset[str]
    names: frozenset[str]
    words: frozenset[str]


@lru_cache(maxsize=8192)
def figures(text: str) -> Figures:
    text = _without_list_markers(unicodedata.normalize("NFKC", text))
    quoted = {word for span in re.findall(r"`([^`]+)`", text) for word in re.findall(r"\b[^\W\d]\w*", span)}
    identifiers = {*_IDENTIFIER.findall(text), *quoted}
    prose = _IDENTIFIER.sub(" ", text)
    numbers: set[str] = set()
    pronouns: set[str] = set()
    for found in _NUMBER.finditer(prose):
        (pronouns if _is_pronoun(found) else numbers).add(_value(found))
    names = set(_NAME.findall(prose)) - identifiers
    words = {*re.findall(r"\w+", text), *identifiers}
    return Figures(*map(frozenset, (numbers, pronouns, identifiers, names, words)))


def _without_list_markers(text: str) -> str:
    """Only markers that count up from 1 are dropped, so that no figure can pass as one."""
    last = 0

    def drop(marker: re.Match[str]) -> str:
        nonlocal last
        if int(marker[1]) not in (1, last + 1):
            return marker[0]
        last = int(marker[1])
        return ""

    return _LIST_MARKER.sub(drop, text)


def _is_pronoun(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 7) : found.start()].lower()
    word = found[0].lower()
    return word == "one" or (word == "two" and before.endswith(("the ", "these ", "those ")))


def _value(found: re.Match[str]) -> str:
    if found["hour"]:
        return f"{int(found['hour'])}:{found['minute']}".removesuffix(":00")
    if found["digits"]:
        value = Decimal(found["digits"].replace(",", "")) * _SCALES.get((found["scale"] or "").casefold(), 1)
    elif found["words"]:
        value = Decimal(_spelt(found["words"]))
    else:
        value = Decimal(_MULTIPLES.get(found["multiple"].casefold(), 0))
    return f"{(-value if found['minus'] else value).normalize():f}"


def _spelt(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if _SCALES.get(word, 0) >= 1000:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _SCALES:
            group = (group or 1) * _SCALES[word]
        else:
            group += _SMALL.get(word, 0) + _TENS.get(word, 0)
    return total + group
