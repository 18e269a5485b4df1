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
_ONLY_ENGLISH = {word for word in FUNCTION_WORDS if len(word) > 2} - {"also", "was", "will", "per", "over", "her"} | {
    "of"
}
HAN = "\u4e00-\u9fff"
_HAN_RUN = re.compile(f"[{HAN}]+")
_CHINESE_FUNCTION_WORDS = re.compile(
    "请问|是否|有没有|是不是|能不能|可不可以|可以|能否|什么|哪些|怎么样|怎么|怎样|如何|多少|我们|你们|您们|他们|它们|这个|那个|这些|那些"
    "|一个|一下|或者|还是|以及|如果|的话|需要|应该|必须|[的了吗呢吧啊是有在和与或及我你您它这那请就都也还把被对于为之其要会能个哪]"
)


def is_chinese(text: str) -> bool:
    """A Chinese name in an English sentence does not make it so."""
    return sum(map(len, _HAN_RUN.findall(text))) > len(re.findall("[A-Za-z]+", text))


def terms(text: str) -> set[str]:
    """What texts are matched on: stems, codes, Chinese characters and pairs."""
    words, runs = [*_english(text), *re.findall(r"(?<![a-z])[a-z]{1,3}\d+", text.lower())], _chinese(text)
    pieces = [run[at : at + size] for run in runs for size in (1, 2) for at in range(len(run) - size + 1)]
    return {*Stemmer("english", 0).stemWords(words), *pieces}


def keywords(text: str) -> list[str]:
    return [
        *_english(text),
        *(word for run in _chinese(text) for word in re.findall("[^零一二两三四五六七八九十百千万]{2,4}", run)),
    ]


def _english(text: str) -> list[str]:
    return content_words(_HAN_RUN.sub(" ", text))


def _chinese(text: str) -> list[str]:
    return _HAN_RUN.findall(_CHINESE_FUNCTION_WORDS.sub(" ", text))


def is_english_or_chinese(text: str) -> bool:
    """By its script and, where there are enough to tell, by the little words that English cannot do without."""
    words = re.findall(r"[^\W\d_]+", _HAN_RUN.sub(" ", text).lower())
    latin = [word for word in words if max(word) < "\u0250"]
    han = sum(map(len, _HAN_RUN.findall(text)))
    if 5 * (len(words) - len(latin)) > len(words) + han:
        return False
    return is_chinese(text) or len(latin) < 30 or 20 * sum(word in _ONLY_ENGLISH for word in latin) >= len(latin)


def content_words(text: str) -> list[str]:
    """Lower-case, in order, without figures. A name such as `shelf_area` counts as its parts."""
    return [word for word in re.findall(r"[^\W\d_]{2,}", text.lower()) if word not in FUNCTION_WORDS]


def stems(text: str) -> set[str]:
    return set(Stemmer("english", 0).stemWords(content_words(text)))
