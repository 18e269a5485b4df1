"""How a control learns the rules: plain questions, and the phrases that it listens for."""

import re
import tomllib
from pathlib import Path
from typing import Any

FIGURE = r"(-?\w+(?:[.:/-]\w+)*)"


class Interview:
    def __init__(self, scenario: Path) -> None:
        written = tomllib.loads((scenario / "interview.toml").read_text("utf-8"))
        self.questions: list[str] = written["questions"]
        self._phrases: dict[str, str] = written["phrases"]

    def hear(self, *texts: str) -> dict[str, Any]:
        """The terms that these texts state. Where they state one twice, the later holds."""
        said = " ".join(" ".join(texts).split())
        terms = {}
        for term, phrase in self._phrases.items():
            if found := re.findall(FIGURE.join(map(re.escape, phrase.split("{}"))), said):
                terms[term] = _value(found[-1]) if "{}" in phrase else True
        return terms


def _value(word: str) -> str | float:
    if not re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", word):
        return word
    return int(word) if word.lstrip("-").isdigit() else float(word)
