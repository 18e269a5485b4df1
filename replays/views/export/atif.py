"""A session in the Agent Trajectory Interchange Format, which Harbor defines.

Messages, tool calls and observations hold the conversation alone. The rest of the replay goes under `extra`.
"""

from bisect import bisect, insort
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any

import msgspec

from replays import events as e
from replays.scoring.scores import SessionScore
from replays.settings import Entrant
from replays.views.replay.cards import title
from replays.views.replay.steps import Step, Steps, document

Json = dict[str, Any]
EPOCH = datetime.fromtimestamp(0, UTC)


def trajectory(steps: Steps, score: SessionScore, entrant: Entrant, versions: Mapping[str, str], run: str) -> Json:
    turns = _turns(steps)
    name = f"{run[:12].lower()}-{score.id.rpartition(':')[2]}"
    agent = {"name": entrant.agent, "version": versions.get(entrant.agent) or versions.get("or-arena", "unknown")}
    return {
        "schema_version": "ATIF-v1.8",
        "session_id": name,
        "trajectory_id": name,
        "agent": agent | _known(model_name=entrant.model and entrant.model.name, extra=_frame(steps)),
        "steps": [{"step_id": number} | turn for number, turn in enumerate(turns, 1)],
        "final_metrics": _known(
            total_prompt_tokens=score.input_tokens,
            total_completion_tokens=score.output_tokens,
            total_cached_tokens=sum(turn.get("metrics", {}).get("cached_tokens", 0) for turn in turns),
            total_cost_usd=score.cost_usd,
            total_steps=len(turns),
        ),
        "extra": {"arena": score},
    }


def _frame(steps: Steps) -> Json | None:
    """The first request's tools, settings and, where the protocol keeps it there, system prompt."""
    calls = (step.event for step in steps if isinstance(step.event, e.ModelCalled) and step.event.role == "agent")
    return next(({"request": msgspec.json.decode(call.frame.read())} for call in calls), None)


def _turns(steps: Steps) -> list[Json]:
    turns: list[Json] = []
    replies: list[tuple[int, Json]] = []  # The model's in this attempt, by when each came: calls may overlap.
    for step in steps:
        match event := step.event:
            case e.SessionStarted(continued=False):
                turns.append(_turn(step, "user", event.instructions.text()))
            case e.FactAmended():
                turns.append(_turn(step, "user", event.notice))
            case e.SessionStarted() | e.HistoryShortened() | e.Submitted() | e.Faulted():
                turns.append(_turn(step, "system", title(step)))
            case e.ModelCalled(role="agent") if reply := step.one(e.ModelReplied):
                turns.append(_turn(step, "agent", reply.text) | _inference(event, reply))
                insort(replies, (step.last.seq, turns[-1]), key=itemgetter(0))
            case e.CommandStarted():
                if event.call_id and (earlier := bisect(replies, step.first.seq, key=itemgetter(0))):
                    caller = replies[earlier - 1][1]
                else:  # No model asked for it.
                    turns.append(caller := _turn(step, "agent", "") | {"llm_call_count": 0})
                _add_call(caller, step, event)
            case _ if turns and not isinstance(event, e.Annotated):
                turns[-1]["extra"].setdefault("then", []).append(_aside(step))
        if isinstance(event, e.SessionStarted):
            replies.clear()
    return turns


def _turn(step: Step, source: str, message: str) -> Json:
    when = (EPOCH + timedelta(milliseconds=step.first.at)).isoformat(timespec="milliseconds")
    extra = {"arena_step": step.number, "attempt": step.attempt}
    return {"timestamp": when, "source": source, "message": message, "extra": extra}


def _aside(step: Step) -> Json:
    """Trajectories get passed on and trained on, and the other models read facts that the agent was never told."""
    unseen = ["rejected_draft", "ungrounded"]
    if isinstance(step.event, e.ModelCalled) and step.event.role != "agent":
        unseen += ["added", "text", "reply"]
    return {name: value for name, value in document(step).items() if name not in unseen}


def _inference(call: e.ModelCalled, reply: e.ModelReplied) -> Json:
    metrics = _known(cost_usd=reply.cost)
    if usage := reply.usage:
        metrics |= {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        metrics |= {"cached_tokens": usage.cache_read_tokens}
    return {"model_name": call.model, "llm_call_count": 1, "metrics": metrics}


def _add_call(turn: Json, step: Step, command: e.CommandStarted) -> None:
    name = command.call_id or f"step-{step.number}"
    call = {"tool_call_id": name, "function_name": command.tool, "arguments": _arguments(command)}
    turn.setdefault("tool_calls", []).append(call | {"extra": {"arena_step": step.number}})
    if step.one(e.CommandFinished):
        fields = document(step)
        extra = _known(**{key: fields.get(key) for key in ("exit_code", "stopped", "size", "files")})
        result = {"source_call_id": name, "content": fields["output"], "extra": extra}
        turn.setdefault("observation", {"results": []})["results"].append(result)


def _arguments(command: e.CommandStarted) -> Json:
    if command.tool != "bash":
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(command.command, type=Json)
    return {"command": command.command}


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
