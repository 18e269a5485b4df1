"""Logs written event by event, for cases that a real run would reach only slowly or by luck."""

import json
from itertools import count

from arena.recording.recorder import create_log
from orsim.controller import Withheld
from orsim.exchange import Exchange
from orsim.ledger import Amendment, Cue, Fact, Ledger
from replays import events as e
from replays.analysis.session import analyze_session
from replays.blob import Blob
from replays.settings import Entrant, Settings
from verifiers.verdict import CaseVerdict, Verdict, Violation

LEDGER = Ledger(
    (
        Fact("every-box", "Every box is packed.", in_brief=True, rules=("coverage", "mixed")),
        Fact("weight", "A crate may weigh 50 kg.", "How heavy a crate may be", rules=("weight", "both")),
        Fact(
            "glass",
            "Glass goes alone.",
            "Fragile goods",
            rules=("glass", "mixed", "both"),
            cue=Cue("brief.md", "clink", "Glass."),
        ),
        Fact("cost", "A crate costs 10.", objective=("crates",)),
        Fact("colour", "The crates are red."),
        Fact("method", "Use a MIP.", owner="or_expert", rules=("weight",)),
    ),
    (Amendment("every-box", "Only paid boxes are packed."),),
)
START = e.SessionStarted(1, False, Blob.of("Pack."))


def task(name="crates", type="static", direction="minimize", reference=20.0, scenario="packing"):
    references = {"mon": reference, "tue": reference}
    return e.TaskLoaded(name, scenario, "bins", type, direction, None, "Pack.", LEDGER, references, {}, name, "d", "v")


def run(command, output="", status=0, tool="bash"):
    text = command if isinstance(command, str) else json.dumps(command)
    return [e.CommandStarted(text, tool), e.CommandFinished(Blob.of(output), len(output), status)]


def paid(dollars, call=1, role="agent"):
    empty = Blob.of("")
    return [e.ModelCalled(call, role, "m", None, 0, empty, empty), e.ModelReplied(call, "", empty, e.Usage(), dollars)]


def files(contents):
    return e.FilesChanged(tuple(e.FileChange(path, len(text), Blob.of(text)) for path, text in contents.items()), ())


def plans(text, cases=("mon", "tue")):
    return files({f"/output/{case}.json": json.dumps({"plan": text}) for case in cases})


def ask(*disclosed, question="Anything?", capped=()):
    withheld = tuple(Withheld(fact, "cap") for fact in capped)
    return e.Answered(Exchange(question, (*disclosed, *capped), disclosed, withheld, "So."))


def verdict(mon, tue=..., verifier="v"):
    """Each case is an objective, None for no plan, or the rules that it breaks with spaces between."""

    def case(name, result):
        if isinstance(result, str):
            broken = (Violation(None if rule == "?" else rule, "broken", "CON") for rule in result.split())
            return CaseVerdict(name, "infeasible", violations=tuple(broken))
        return CaseVerdict(name, "not_submitted" if result is None else "feasible", result)

    return Verdict((case("mon", mon), case("tue", mon if tue is ... else tue)), verifier)


def deliver(*results, text="final"):
    event = plans(text)
    delivered = {case: file.content for case, file in zip(("mon", "tue"), event.changed, strict=True)}
    return [event, e.Submitted("submitted", delivered), e.Judged(verdict(*results))]


def flat(events):
    return [one for event in events for one in (flat(event) if isinstance(event, list) else [event])]


def analyzed(*events, arm="ask", **kind):
    """The session starts at event 1, and each event takes a second."""
    records = [e.Record(seq, 1000 * seq, "1", event) for seq, event in enumerate(flat([START, *events]), 1)]
    return analyze_session("1", records, task(**kind), arm, 2.0)


def write_log(path, sessions, tasks=None, entrants=None, **settings):
    """`sessions` are (entrant, task, events)."""
    tasks = tasks or [task(name) for name in dict.fromkeys(name for _, name, _ in sessions)]
    entrants = entrants or [Entrant(name=name, agent="command") for name in dict.fromkeys(one[0] for one in sessions)]

    def events():
        yield None, e.RunStarted(Settings(entrants=tuple(entrants), **settings), {"log": path.name}, {})
        yield from ((None, one) for one in tasks)
        for number, (entrant, name, story) in zip(count(1), sessions):
            yield from ((str(number), event) for event in flat([e.SessionPlanned(name, entrant, number), START, story]))

    create_log(path, events())
    return path
