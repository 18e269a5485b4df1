"""The words that carry a text's meaning."""

import re

from Stemmer import Stemmer  # type: ignore[import-not-found]

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about above after again all also am an and another any anything are as at be because been before being
        below between both but by can cannot could did do does doing don each either else every for from had has have
        having he her here him his how i if in into is it its just let ll may me might more most much many must my
        neither no nor not now of off on once one only onto or other our out over own per please re s same shall she
        should so some such t than that the their them then there these they this those through to too under until up
        upon us ve very was we were what when where whether which while who whom whose why will with within would yet
        you your""",
    )
)


def content_words(text: str) -> list[str]:
    """Lower-case, in order, without figures. A name such as `shelf_area` counts as its parts."""
    return [word for word in re.findall(r"[^\W\d_]{2,}", text.lower()) if word not in FUNCTION_WORDS]


def stems(text: str) -> set[str]:
    return set(Stemmer("english", 0).stemWords(content_words(text)))
