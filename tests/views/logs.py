"""Logs written without a run, so that they can hold every kind of event and the worst of text."""

import msgspec
from msgspec import structs

from benchmarks.synthetic_log import made_up_task, write_log
from orsim.controller import Withheld
from orsim.exchange import Exchange
from orsim.ledger import Fact, Ledger
from replays import events as e
from replays import labels
from replays.blob import Blob
from replays.settings import Entrant, Model, Price, Settings
from verifiers.verdict import CaseVerdict, Verdict, Violation

MARKUP = """</script></title><img src=x onerror="window.ran=1"><script>window.ran=1</script>'"><!-- {{7*7}} [red]"""
HOSTILE = f"{MARKUP} \x1b]0;title\x07\x1b[2J\x9b31m\u202e 配送"
FORMULA = "=1+1 " + MARKUP
SOLVER = "import highspy\nh = highspy.Highs()\nh.addVar(0, 1)\nh.run()\n"

TASK = structs.replace(
    made_up_task(1),
    name=f"task {MARKUP}",
    scenario=MARKUP,
    references={"mon": -20.0},
    ledger=Ledger(
        (
            Fact("weight", f"At most 50 kg. {HOSTILE}", rules=("weight",)),
            Fact("height", "At most 2 m.", rules=("height",)),
            Fact("colour", "Red crates only."),
        )
    ),
)
MODEL = Model("openai/mock", price=Price(1, 2))
SETTINGS = Settings(entrants=(Entrant(FORMULA, "shell", MODEL), Entrant("__proto__", "shell", MODEL)))
GOOD = Verdict((CaseVerdict("mon", "feasible", -10.0),), "v1")
BAD = Verdict((CaseVerdict("mon", "infeasible", None, (Violation("height", HOSTILE, "CON"),)),), "v1")


def start(attempt=1, continued=False):
    return e.SessionStarted(attempt, continued, Blob.of(f"Pack the boxes. {HOSTILE}"))


def called(call, role="agent"):
    return e.ModelCalled(call, role, MODEL.name, None, 0, Blob.of('[{"content": "sent"}]'), Blob.of('{"tools": []}'))


def replied(call, text):
    return e.ModelReplied(call, text, Blob.of("{}"), e.Usage(100, 10, 40), 0.25)


def finished(output, code=0, call_id=None):
    return e.CommandFinished(Blob.of(output), len(output), code, call_id=call_id)


def wrote(files, removed=()):
    changes = (e.FileChange(path, len(text), Blob.of(text), path.endswith(".sh")) for path, text in files.items())
    return e.FilesChanged(tuple(changes), removed)


def opening(*sessions):
    planned = [(str(n), e.SessionPlanned(TASK.name, name, n)) for n, name in enumerate(sessions, 1)]
    return [(None, e.RunStarted(SETTINGS, {"or-arena": "1.2.3"}, {})), (None, TASK), *planned]


def session_log(path, *events):
    return write_log(path, [*opening(FORMULA), *(("1", event) for event in events)])


def eventful_log(path):
    """Session 1 has every kind of event, over three attempts. 2 is feasible, 3 in error, and 4 never started."""
    candidate = wrote({"/workspace/solve.py": SOLVER + "print(1)\n", "/output/mon.json": "[1]"}, ("/workspace/go.sh",))
    exchange = Exchange(
        f"How heavy? {HOSTILE}", ("weight", "colour"), ("weight",), (Withheld("colour", "cap"),), HOSTILE
    )
    first = [
        start(),
        e.CommandStarted("echo draft > lost.txt"),
        finished(""),
        wrote({"/workspace/lost.txt": "draft\n"}),
        e.Faulted("sandbox", HOSTILE),
        start(2),
        called(1),
        e.ModelFailed(1, "slow down", 429, retried=True),
        e.Waited(2.5),
        replied(1, f"I will ask. {HOSTILE}"),
        e.CommandStarted(f"ask 'How heavy?' # {HOSTILE}", call_id="a"),
        called(2, "client"),
        replied(2, "weight"),
        e.Answered(exchange),
        e.QuestionRefused("", "empty"),
        finished(b"\xff\x00ok\n  9 0:00:00 verdict feasible\n" + HOSTILE.encode(), call_id="a"),
        called(3),
        replied(3, "Now the solver."),
        e.CommandStarted("cat > solve.py", call_id="b"),
        finished("", call_id="b"),
        wrote({"/workspace/solve.py": SOLVER, "/workspace/go.sh": "true\n", f"/workspace/{MARKUP}": HOSTILE}),
        e.CommandStarted("sleep 99", call_id="c"),
        start(3, continued=True),
        e.HistoryShortened(2),
        e.RoundOpened(1, Blob.of('{"day": 1}')),
        e.CommandStarted('{"file_path": "solve.py"}', "Read", "d"),
        e.CommandStarted("python solve.py", call_id="e"),
        finished(SOLVER, call_id="d"),
        finished("Infeasible\n", 1, call_id="e"),
        candidate,
        e.Committed(1, Blob.of("[1]")),
        e.FactAmended("weight", "Now 40 kg."),
        wrote({"/output/mon.json": "[2]"}),
        e.ResourcesUsed(1.5, 0.5),
        e.Submitted("submitted", {"mon": Blob.of("[2]")}),
        e.Judged(BAD),
    ]
    entries = [*opening(FORMULA, "__proto__", FORMULA, "__proto__"), *(("1", event) for event in first)]
    seq = entries.index(("1", candidate)) + 1
    found = (labels.Chains((labels.Chain(seq, (labels.Step(3, (seq,)),), HOSTILE),)), labels.Mistakes(()))
    entries += [("1", e.CandidateJudged(seq, GOOD))]
    entries += [("1", e.Annotated(MARKUP, True, msgspec.to_builtins(label))) for label in found]
    entries += [("2", event) for event in (start(), e.Submitted("exited", {"mon": Blob.of("[1]")}), e.Judged(GOOD))]
    entries += [("3", start()), ("3", e.Faulted("model", f"rate limit {HOSTILE}"))]
    return write_log(path, entries)
