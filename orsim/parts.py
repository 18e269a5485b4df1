"""Splits a message into the things that it asks, each with the words around it that only give context."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from orsim.words import HAN, terms

MAX_PARTS = 40
MAX_ITEMS = 6
CONTEXT = 2  # Clauses.
COPIED = 30  # Letters in a row. A sentence that long which stands in the brief is the client's own.

_OPENER = r"(?:what|which|how|when|where|who|why|whether|is|are|do|does|did|can|could|may|must|should|will|would)\b"
_SENTENCE_BREAK = re.compile(
    rf"(?<=[?!;.])(?<!e\.g\.)(?<!i\.e\.)(?<!\b\d\.)\s+|\n|(?<=。)|(?<=[?!;])(?=[{HAN}\d(])|\s(?=\(?(?:\d\d?|[a-h])\)\s)"
)
_LIST_MARKER = re.compile(r"^(?:[-*•]\s|\(?(?:\d\d?|[a-h])(?:\)|[.、](?!\d)))\s*")
_CLAUSE_BREAK = re.compile(
    rf"(?:(?:,? and|,? also|, or|, but)(?: if (?:so|not),?)?|[,:](?! which| who| where| when))\s+(?={_OPENER})"
    rf"|,(?=[{HAN}])(?!比如|例如|还是|或)",
    re.IGNORECASE,
)
_ASKS = re.compile(
    rf"^(?:(?:and|also|so|then|but)\W+)?{_OPENER}|\?|吗|呢|多[少久长大远高重]|什么|哪|是否|怎|如何|几|能否|有无|(.)[不没]\1",
    re.IGNORECASE,
)
_REQUESTS = re.compile(
    r"^(?:please|tell|explain|describe|list|give|confirm|clarify|say|state|walk|talk)\b"
    r"|\b(?:(?:need|like|want) to (?:know|understand|check|confirm)|let me know|wonder|I (?:still |also )?need (?!to))"
    r"|请|说[说明]|介绍|告诉|想(?:知道|了解|确认)",
    re.IGNORECASE,
)
_ITEM_BREAK = re.compile(
    r",? (?:such as|for example|e\.g\.,?) |[,:]\s+(?:and |or )?|\s(?:and|or)\s|[、:](?!\d)|比如|例如|或者?|以及|和",
    re.IGNORECASE,
)
_COLON_AND_LIST = re.compile(r"\D:[^:]*[,、]")
_FILE = re.compile(
    r"([a-z0-9_/-]{1,80})\.(?:jsonl?|csv|tsv|md|txt|xlsx?|parquet|npz|ya?ml|toml)(?![a-z])", re.IGNORECASE
)


class Part(NamedTuple):
    text: str
    context: str = ""  # What stood just before it.
    items: tuple[str, ...] = ()  # The members of a list in it, each of which may have an answer of its own.

    @property
    def whole(self) -> str:
        return f"{self.context} {self.text}".strip()


def parts(message: str, brief: str = "") -> list[Part]:
    """A message with no question in it is read as one that asks about each of its statements."""
    clauses = list(_clauses(unicodedata.normalize("NFKC", message), letters(brief)))
    asking = [at for at, (_, asks) in enumerate(clauses) if asks] or range(len(clauses))
    texts = [text for text, _ in clauses]
    found = [Part(texts[at], " ".join(texts[max(0, at - CONTEXT) : at]), _items(texts[at])) for at in asking]
    if found:  # What follows the last question spells it out.
        after = [item for text in texts[asking[-1] + 1 :] for item in _items(text) or [text]]
        found[-1] = found[-1]._replace(items=(*found[-1].items, *after)[:MAX_ITEMS])
    return list(dict.fromkeys(found))[:MAX_PARTS]


def letters(text: str) -> str:
    """What is left to compare once case, spacing and punctuation are set aside."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def opens_a_list(text: str) -> bool:
    return bool(_COLON_AND_LIST.search(text))


def _clauses(message: str, brief: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it asks. Sentences copied from the brief are no more than context, and only if they are few."""
    sentences = [sentence.strip() for sentence in _SENTENCE_BREAK.split(message) if re.search(r"[^\W\d]", sentence)]
    copied = {sentence for sentence in sentences if len(letters(sentence)) >= COPIED and letters(sentence) in brief}
    own = [sentence for sentence in sentences if letters(sentence) not in brief]
    for sentence in own if len(copied) > CONTEXT or (copied and not own) else sentences:
        listed, stated = _LIST_MARKER.match(sentence), sentence.endswith((".", "!", "。")) and "?" in message
        asks = False
        for clause in filter(str.strip, _CLAUSE_BREAK.split(plain := _plain(sentence))):
            opens_list = ":" in clause and opens_a_list(plain)
            asks = bool(
                asks or _REQUESTS.search(clause) or (not stated and (listed or opens_list or _ASKS.search(clause)))
            )
            yield clause.strip(), asks and sentence not in copied


def _plain(sentence: str) -> str:
    return _FILE.sub(lambda found: f"the {found[1].replace('_', ' ')} file", _LIST_MARKER.sub("", sentence))


def _items(clause: str) -> tuple[str, ...]:
    members = [member.strip(" ,?.") for member in _ITEM_BREAK.split(clause) if terms(member)]
    return tuple(members[:MAX_ITEMS]) if len(members) > 1 else ()
