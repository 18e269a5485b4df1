"""What is asked in every project, often in words that the answer does not share."""

import re
from collections.abc import Callable
from typing import NamedTuple

from orsim.ledger import Fact


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})|{chinese}", re.IGNORECASE)


class Theme(NamedTuple):
    asked: re.Pattern[str]
    sign: Callable[[Fact], float]  # How much a fact looks like the answer, from 0 to 1.


_JUDGING = r"objective|goal|aim\b|minimi[sz]|maximi[sz]|judg|scor(?:e|ing)|evaluat|criteri|compare"
_AIM = _any_of(
    rf"{_JUDGING}|lowest|smallest|least total|fewe(?:st|r)|cheapest|highest|shortest|better|best",
    "目标|越.越好|最[小低少短]|评[价判]",
)
_FORMAT = _any_of(r"json|csv|format|schema|output\b|submi[st]|hand in", "格式|提交|输出|json")

OBJECTIVE = Theme(
    _any_of(
        rf"{_JUDGING}|optimi[sz](?:e|ing)|kpi|metric|cost function|success|trying to achieve|care (?:most )?about"
        r"|matters? most|what makes .{0,40}(?:good|better)|(?:good|better|best) (?:plan|solution|schedule)",
        "目标|优化|最[小大]化|评[价判估]|衡量|好的?方案|好坏|看重",
    ),
    lambda fact: (bool(fact.objective) + bool(_AIM.search(f"{fact.description} {fact.text}"))) / 2,
)
THEMES = (
    OBJECTIVE,
    Theme(
        _any_of(
            r"format|schema|json|submi[st]|deliverable|hand (?:in|over)|output (?:file|struct|look)|the output"
            r"|(?:keys|fields|form|structure|layout|write|report|deliver\w*|present)\b.{0,40}\b(?:answer|result|solution)"
            r"|(?:answer|result|solution|plan)s? (?:file|look|deliver|be (?:deliver|written|struct|laid)|laid)",
            "格式|提交|输出|交付",
        ),
        lambda fact: fact.owner == "client" and bool(_FORMAT.search(f"{fact.description} {fact.text}")),
    ),
    Theme(
        _any_of(
            r"algorithm|solver|\w*heuristic|formulat|(?:which|what|best|solution) (?:\w+ )?(?:method|technique|model)"
            r"|approach|mi?l?i?p\b|lp\b|(?:linear|integer|dynamic|constraint) program|cp-sat|or-tools|gurobi|cplex"
            r"|column generation|annealing|tabu|genetic|local search|decompos|relaxation|big-m|lower bound"
            r"|how (?:\w+ ){1,3}(?:solve|model)\b|(?:best known|optimal) (?:\w+ )?(?:value|cost|solution)",
            "算法|求解|建模|启发式|[数性态]规划",
        ),
        lambda fact: fact.owner == "or_expert",
    ),
    Theme(
        _any_of(
            r"where (?:\w+ ){1,3}(?:find|get|look|from|listed|given)\b|which (?:\w+ )?file",
            "哪个文件|哪里?[能可]?以?[查找看]",
        ),
        lambda fact: fact.owner == "dataset",
    ),
    Theme(
        _any_of(r"scope|decisions?\b|(?:be|to) (?:planned|decided)|horizon", "范围|决策|决定什么"),
        lambda fact: fact.in_brief,
    ),
)

EXCEPTION = _any_of(
    r"(?:except|exempt|special case|waive|always (?:appl|hold|true|the case)|not apply)\w*", "例外|特例|豁免|特殊情况"
)
REFERS_BACK = _any_of(
    r"(?:it|its|they|them|their|those|these|one|so|then)\b|th(?:at|is|ere)\b\W*$|(?:is|does|do) th(?:at|is)\b",
    "它|这|那|其",
)
