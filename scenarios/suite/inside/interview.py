"""How a control learns the rules: it knows each way in which a client might word one, but not this client's."""

import re
from collections.abc import Iterable, Iterator
from string import Template
from typing import Any, NamedTuple


class Phrase(NamedTuple):
    text: str  # With `$term` where a figure stands.
    choices: dict[str, list[Any]]  # A term that the text does not spell out has one value only.

    def find(self, said: str) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each place where it is said, with the terms that it states there."""
        template = Template(self.text)
        pieces = template.substitute({name: f"\0{name}\0" for name in template.get_identifiers()}).split("\0")
        pattern = "".join(self._any(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces))
        for found in re.finditer(pattern, said):
            words = dict(zip(pieces[1::2], found.groups(), strict=True))
            stated = {
                term: next(value for value in values if words.get(term, str(value)) == str(value))
                for term, values in self.choices.items()
            }
            yield found.start(), stated

    def _any(self, term: str) -> str:
        """A text may also mention a term that another fact states."""
        words = sorted(map(str, self.choices.get(term, [])), key=len, reverse=True)
        return f"({'|'.join(map(re.escape, words)) or '[^ ]+'})"


def hear(phrases: Iterable[Phrase], *texts: str) -> dict[str, Any]:
    """The terms that these texts state. Where they state one twice, the later holds."""
    said = " ".join(" ".join(texts).split())
    stated = sorted((found for phrase in phrases for found in phrase.find(said)), key=lambda found: found[0])
    return {term: value for _, terms in stated for term, value in terms.items()}
