"""What the selector knows of how consultants talk, which a general embedding model does not."""

import re
from collections.abc import Callable
from typing import NamedTuple

from orsim.ledger import Fact


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


def _mentions(pattern: str) -> Callable[[Fact], bool]:
    words = _any_of(pattern)
    return lambda fact: fact.owner == "client" and bool(words.search(wording(fact)))


def wording(fact: Fact) -> str:
    return f"{fact.id.replace('_', ' ')} {fact.description} {fact.text}"


class Theme(NamedTuple):
    """Something asked in every project, often in words that the answer does not share."""

    asked: re.Pattern[str]
    signs: tuple[Callable[[Fact], bool], ...]  # The more of these a fact shows, the likelier it is the answer.
    examples: tuple[str, ...]  # A question that `asked` misses may still mean the same as one of these.


_JUDGING = r"objective|goal|aim\b|minimi[sz]|maximi[sz]|judg|scor(?:e|ing)|evaluat|criteri|compare"
OBJECTIVE = Theme(
    _any_of(
        rf"{_JUDGING}|optimi[sz](?:e|ing)|kpi|metric|cost function|success|trying to achieve|care (?:most )?about"
        r"|matters? most|what makes .*(?:good|better)|(?:good|better|best) (?:plan|solution|schedule)"
    ),
    (
        lambda fact: bool(fact.objective),
        _mentions(rf"{_JUDGING}|lowest|smallest|least total|fewe(?:st|r)|cheapest|highest|shortest|better|best"),
    ),
    ("What is the objective?", "How is a plan judged?", "What should be minimised or maximised?"),
)
THEMES = (
    OBJECTIVE,
    Theme(
        _any_of(
            r"format|schema|json|csv|submi[st]|deliverable|hand (?:in|over)|output (?:file|struct|look)|the output"
            r"|(?:keys|fields|file|form|structure|layout|write|report|deliver\w*|present)\b.*\b(?:answer|result|solution)"
            r"|(?:answer|result|solution|plan)s? (?:file|look|deliver|be (?:deliver|written|struct))"
            r"|(?:what|which) (?:keys|fields|files?) (?:should|do|must)"
        ),
        (_mentions(r"json|csv|format|schema|output\b|submi[st]|hand in"),),
        ("What is the output format?", "How should I hand in my answer?", "Which fields must the result file have?"),
    ),
    Theme(
        _any_of(
            r"algorithm|solver|\w*heuristic|formulat|(?:which|what|best|solution) (?:\w+ )?(?:method|technique|model)"
            r"|approach|mi?l?i?p\b|lp\b|(?:linear|integer|dynamic|constraint) program|cp-sat|or-tools|gurobi|cplex"
            r"|column generation|annealing|tabu|genetic|local search|decompos|relaxation|big-m|lower bound"
            r"|how (?:\w+ ){1,3}(?:solve|model)\b|(?:best known|optimal) (?:\w+ )?(?:value|cost|solution)"
        ),
        (lambda fact: fact.owner == "or_expert",),
        (
            "Which algorithm should I use?",
            "How should I model and solve this?",
            "Would a heuristic or an exact solver be better?",
        ),
    ),
    Theme(
        _any_of(r"where (?:\w+ ){1,3}(?:find|get|look|from|listed|given)\b|data ?(?:file|set)|input (?:file|data)"),
        (lambda fact: fact.owner == "dataset",),
        ("Where can I find the data?", "Which input file lists the figures?"),
    ),
    Theme(
        _any_of(r"scope|decisions?\b|(?:be|to) (?:planned|decided)|horizon|(?:all|every) (?:\w+ ){1,2}(?:have|need)"),
        (lambda fact: fact.in_brief,),
        ("What has to be decided?", "What is the scope of the task?", "Does the plan have to cover all of them?"),
    ),
)

# A term of art, and the plain words in which a client would speak of the same thing.
GLOSSARY = {
    _any_of(term): plain
    for term, plain in {
        r"capacit": "holds, carries at most, how full",
        r"use (?:all|the (?:whole|entire|full))": "how full, at most, leave room",
        r"pre-?empt": "interrupted, runs to its end",
        r"set-?ups?\b|changeover|sequence.dependent": "changeover, switching, cleaning",
        r"precedence": "order, comes before",
        r"release (?:date|time)|time zero": "earliest start",
        r"deadline|due date|tard(?:y|iness)": "late, due date",
        r"time window": "slot, arriving early or late",
        r"makespan": "when the last job ends",
        r"time lag": "waiting time",
        r"back-?(?:order|log)": "late delivery, unmet demand",
        r"unserved|unmet|shortage|lost sales|stock-?out": "demand met in full",
        r"(?:holding|carrying) cost": "cost of keeping stock",
        r"inventory": "stock",
        r"lot size|batch size": "batch, run, how many at once",
        r"over-?produc": "more than was ordered",
        r"single.sourc|split": "supplied by a single one, divided",
        r"trans-?shipment": "move from one site to another",
        r"multi-?trip|multiple trips|reload": "goes out again, several trips",
        r"service time": "time at each stop",
        r"fleet": "number of vehicles",
        r"fixed (?:cost|charge)": "cost for each one used",
        r"budget": "approved spending",
        r"incompatib|conflict|compatib": "never together, kept apart, share",
        r"eligib": "only certain ones may",
        r"cardinality": "how many different",
        r"fraction|integer|integral|continuous": "whole numbers",
        r"toleranc": "within",
        r"fifo|first in,? first out": "oldest used before newer",
        r"mandatory|compulsory|obligatory": "must, has to stay",
        r"forbidden|prohibited": "banned, never",
        r"overtime": "working hours",
        r"availab|downtime|outage": "out of service, closed",
        r"fair|evenly|equit": "fairness, balance",
        r"priorit|more important": "priority, urgent, first",
        r"secondary|lexicograph": "tie-break",
        r"horizon": "planning period, days",
        r"initial|terminal": "at the start and end",
        r"labou?r|workforce|manpower": "staff, operators, crew",
        r"euclid|manhattan": "distance, straight line",
        r"ramp": "change from one period to the next",
        r"buffer|slack": "gap, reserve",
        r"simultaneous|concurrent": "at once",
        r"dead-?head": "travel empty or as a passenger",
        r"lifo|last in,? first out": "go in last, unloaded first",
        r"synchroni": "at the same time",
        r"co-?locat|affinity": "on the same one, or on different ones",
        r"preference": "requests, wishes",
        r"uncovered|unassigned": "every one needs",
        r"soft\b": "penalty",
    }.items()
}

_RULE = r"(?:constraint|rule|restriction|requirement|limit(?:ation)?|condition)"
RULES = _any_of(rf"{_RULE}s|policies|everything|anything")
OTHER_RULES = _any_of(
    rf"(?:other|more|further|additional|remaining|hidden|unstated) (?:\w+ ){{0,3}}{_RULE}"
    rf"|(?:miss|overlook|forgot)\w* (?:\w+ ){{0,2}}{_RULE}"
    rf"|{_RULE}s? (?:\w+ ){{0,4}}(?:miss|overlook|forgot)(?:ed|ing|ten)\W*$"
    r"|(?:anything|what) else(?:\W*$|.*\b(?:know|aware|consider|plan|matter|mind|account))"
)
FOLLOW_UP = _any_of(
    r"go on\W*$|continue|(?:say|tell me) more|elaborate|repeat|say that again|why(?: is that)?\W*$"
    r"|(?:is|does|clarify|explain|by|about) that\b"
)

# A question that holds no other words than these names no subject.
UNSPECIFIC = """
    constraint rule restriction requirement limit limitation condition policy hard soft business operational operating
    practical special specific important key main general additional further remaining hidden implicit unwritten missing
    missed overlooked forgotten besides beyond apart know aware consider account mind keep take need want tell told list
    give describe explain state stated mention mentioned cover covered written brief data file plan planning solution
    schedule problem task project model feasible feasibility valid acceptable satisfy respect follow obey meet apply
    exist full complete already far still haven aren isn like make sure
    objective function goal aim minimise minimize maximise maximize optimise optimize judged scored evaluated cost total
    exactly trying achieve term component overall go continue say elaborate repeat clarify mean strict always
    everything output format
"""

# Examples of each manner of question. What a question is nearer to helps to tell whether it is on topic at all.
SMALL_TALK = (
    "Hello, how are you doing?",
    "Thank you, goodbye.",
    "What do you like to do in your free time?",
    "Tell me about your family and your career.",
    "Who owns and runs the company, and what is its history?",
    "Tell me a story.",
    "Who won the game?",
    "What is the largest city in the world?",
    "Can you help me with my computer?",
    "What is your opinion on politics?",
    "How do I pay my bill?",
    "Explain how the universe works.",
    "What facilities does your office have for visitors?",
)
SHOP_TALK = (
    "Is there a maximum limit on capacity?",
    "Is there a minimum amount required?",
    "Is this allowed, or is it a hard constraint?",
    "What does it cost, and is there a penalty?",
    "How much time does the operation take?",
    "Can they be assigned together or split?",
    "Must all demand be met?",
    "Do some items need special handling or priority?",
    "Which resources are available, and when?",
    "In what order must the work be scheduled?",
    "Do I need to account for this in the plan?",
    "Where does it start and end, and in what units?",
)
