"""Terms of art, and the plain words in which a client would speak of the same things."""

import re

_GLOSSARY = {
    re.compile(rf"\b(?:{term})", re.IGNORECASE): plain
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


def glossed(text: str) -> str:
    return " ".join([text, *(plain for term, plain in _GLOSSARY.items() if term.search(text))])
