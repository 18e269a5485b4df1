"""Each step in words, once, for the terminal and the report alike."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct, structs

from orsim.exchange import Exchange
from replays import events as e
from replays.analysis.signs import SOURCE
from replays.replies import parts_of
from replays.state.workspace import plan_path
from replays.terminal import counted, dollars
from replays.views.replay.steps import Step
from verifiers.verdict import CaseVerdict, Verdict

Style = Literal["prose", "code", "diff", "note", "bad"]
TITLE = 160

ENDINGS = {
    "stalled": "the model gave only empty replies",
    "crashed": "the program failed",
    "refused": "the model or its content filter refused",
    "bad_request": "the program's own request was refused",
    "submitted": "the agent submitted",
    "exited": "the agent exited",
    "sandbox_wrecked": "the agent wrecked its sandbox",
    "steps": "the step limit was reached",
    "time": "the time limit was reached",
    "cost": "the cost limit was reached",
}


class Block(Struct, frozen=True, array_like=True):
    label: str
    text: str
    style: Style = "prose"


def title(step: Step) -> str:
    """One line that says what happened."""
    line = " ".join(_title(step)[: 4 * TITLE].split())
    return line if len(line) <= TITLE else line[: TITLE - 1] + "…"


def blocks(step: Step, wire: bool = False) -> list[Block]:
    """All there is to read about a step. `wire` adds a model call's messages and reply as JSON."""
    found = [*_body(step, wire), *_footnotes(step)]
    return [block for block in found if block.text or block.style == "diff"]


def figure(objective: float) -> str:
    return f"{objective:,.4f}".rstrip("0").rstrip(".") if abs(objective) >= 1 else f"{objective:.6g}"


def _title(step: Step) -> str:
    match event := step.event:
        case e.SessionStarted():
            how = "" if event.attempt == 1 else ", continued" if event.continued else ", begun afresh"
            return f"Attempt {event.attempt}{how}"
        case e.Forked():
            return f"Forked from session {event.session} of {event.parent_head[:12]}, after its step {event.step}"
        case e.ModelCalled():
            reply, failures = step.one(e.ModelReplied), step.all(e.ModelFailed)
            said = (reply.text or _wordless(reply)) if reply else failures[-1].cause if failures else "(no reply)"
            return said if event.role == "agent" else f"For the {event.role}: {said}"
        case e.CommandStarted():
            return event.command if event.tool == "bash" else f"{event.tool} {event.command}"
        case e.FilesChanged():
            return ", ".join(edit.path for edit in step.edits)
        case e.Answered(Exchange(question)) | e.QuestionRefused(question):
            return question
        case e.FactAmended():
            return f"The client changed {event.fact}"
        case e.HistoryShortened():
            return f"Output was cut from the oldest {counted(event.messages, 'message')}, to fit the context"
        case e.RoundOpened():
            return f"Round {event.round} opened"
        case e.Committed():
            return f"Round {event.round} committed"
        case e.Submitted():
            return f"{counted(len(event.plans), 'plan')} taken when {ENDINGS[event.ending]}"
        case e.Judged():
            return _outcome(event.verdict)
        case e.Faulted():
            return f"Not the agent's doing ({event.source}): {event.cause}"
        case e.Annotated():
            return f"{'Model-labelled' if event.by_model else 'Labelled'} by {event.source}"
    return type(event).__name__


def _wordless(reply: e.ModelReplied) -> str:
    return f"(calls {names})" if (names := ", ".join(call.name for call in parts_of(reply).calls)) else "(no text)"


def _body(step: Step, wire: bool) -> Iterator[Block]:
    match event := step.event:
        case e.SessionStarted():
            yield Block("Instructions", event.instructions.text())
        case e.Forked():
            yield Block("Taken over by", event.model or "")
            yield Block("Message", event.message)
            yield Block("Not restored", "\n".join(event.not_restored), "bad")
        case e.ModelCalled():
            yield from _call(step, event, wire)
        case e.CommandStarted():
            yield from _command(step, event)
        case e.Answered():
            yield from _exchange(event.exchange)
        case e.QuestionRefused():
            yield Block("Question", event.question)
            yield Block("Never reached the client", event.reason, "bad")
        case e.FactAmended():
            yield Block("Notice", event.notice)
        case e.RoundOpened():
            yield Block("State", event.state.text(), "code")
        case e.Committed():
            yield Block("Plan", event.plan.text(), "code")
        case e.Submitted():
            yield from (Block(f"Plan for {case}", plan.text(), "code") for case, plan in event.plans.items())
            yield Block("Too large to take", ", ".join(event.oversized), "bad")
        case e.Judged():
            yield from _verdict(event.verdict)
        case e.Faulted():
            yield Block("Cause", event.cause, "bad")
        case e.Annotated():
            yield Block("Label", _json(msgspec.json.encode(event.label)), "code")
        case e.FilesChanged() | e.HistoryShortened():
            pass
        case _:
            yield Block("Event", repr(structs.asdict(event)), "code")


def _call(step: Step, call: e.ModelCalled, wire: bool) -> Iterator[Block]:
    for failure in step.all(e.ModelFailed):
        status = f" with status {failure.status}" if failure.status else ""
        yield Block(f"Failed{status}{', and tried again' if failure.retried else ''}", failure.cause, "bad")
    facts = [call.model]
    if reply := step.one(e.ModelReplied):
        parts = parts_of(reply)
        yield Block("Reasoning", parts.reasoning)
        yield Block("Said", reply.text)
        yield from (Block(f"Called {one.name}", one.arguments, "code") for one in parts.calls)
        if usage := reply.usage:
            facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
        facts += ["cost unknown" if reply.cost is None else dollars(reply.cost), f"{step.seconds:.1f} s"]
    yield Block(f"Call {call.call}", " · ".join(facts if reply else [*facts, "no reply"]), "note")
    if wire:
        yield Block(f"Sent after {counted(call.kept, 'earlier message')}", _json(call.added.read()), "code")
        yield Block("Received", _json(reply.reply.read()) if reply else "", "code")


def _command(step: Step, command: e.CommandStarted) -> Iterator[Block]:
    yield Block("Command" if command.tool == "bash" else command.tool, command.command, "code")
    if not (result := step.one(e.CommandFinished)):
        yield Block("Result", "none on record", "note")
        return
    yield Block("Output", result.output.text(), "code")
    facts = [
        "" if result.exit_code is None else f"exit {result.exit_code}",
        f"stopped by the {result.stopped} limit" if result.stopped else "",
        f"{step.seconds:.1f} s",
        f"{counted(result.size, 'byte')} of output",
    ]
    yield Block("Result", " · ".join(filter(None, facts)), "bad" if step.failed else "note")


def _exchange(exchange: Exchange) -> Iterator[Block]:
    yield Block("Question", exchange.question)
    yield Block("Reply", exchange.reply)
    yield Block("Selected", ", ".join(exchange.selected) or "nothing", "note")
    yield Block("Disclosed", ", ".join(exchange.disclosed) or "nothing", "note")
    yield Block("Withheld", ", ".join(f"{one.fact} ({one.reason})" for one in exchange.withheld), "note")
    yield Block("Rejected wording, unseen by the agent", exchange.rejected_draft or "")
    yield Block("Ungrounded", ", ".join(exchange.ungrounded), "note")


def _verdict(verdict: Verdict) -> Iterator[Block]:
    for case in verdict.cases:
        if case.violations:
            broken = (f"[{one.rule}] {one.message}" if one.rule else one.message for one in case.violations)
            yield Block(f"{case.case}: {case.outcome.replace('_', ' ')}", "\n".join(broken), "bad")
        elif case.outcome == "not_submitted":
            yield Block(case.case, f"not submitted: no plan was taken from {plan_path(case.case)}", "bad")
        else:
            yield Block(case.case, _outcome(case), "note" if case.outcome == "feasible" else "bad")
    yield Block("Caveats", "\n".join(verdict.caveats))
    yield Block("Verifier", verdict.verifier[:12], "note")


def _footnotes(step: Step) -> Iterator[Block]:
    for edit in sorted(step.edits, key=lambda edit: not SOURCE.search(edit.path)):  # Code first: plans are long.
        yield Block(f"{edit.change.capitalize()} {edit.path}", edit.diff(), "diff")
    for event in step.sequels:
        match event:
            case e.CandidateJudged(_, verdict):
                rules = dict.fromkeys(one.rule for case in verdict.cases for one in case.violations if one.rule)
                broken = f", breaking {', '.join(rules)}" if rules else ""
                found = _outcome(verdict) + broken
                if step.superseded:
                    found = f"superseded: it breaks only {', '.join(rules)}, which a later notice changed"
                yield Block("Candidate, judged afterwards", found, "note")
            case e.ResourcesUsed(cpu, crowding):
                yield Block("The attempt used", f"{cpu:.1f} s of CPU, at {crowding:.1f} processes per core", "note")
    if waits := step.all(e.Waited):
        yield Block("Waiting, not counted as the agent's time", f"{sum(one.seconds for one in waits):.1f} s", "note")
    yield Block("Milestone", ", ".join(step.milestones).replace("_", " "), "note")


def _outcome(verdict: Verdict | CaseVerdict) -> str:
    objective = "" if verdict.objective is None else f" at {figure(verdict.objective)}"
    return verdict.outcome.replace("_", " ") + objective


def _json(data: bytes) -> str:
    try:
        return msgspec.json.format(data).decode(errors="replace")
    except msgspec.DecodeError:  # A provider's reply is logged as it came.
        return data.decode(errors="replace")
