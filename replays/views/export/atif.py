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
from replays.replies import parts_of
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
    frames = _frames(steps)
    request = {"request": frames[0]} if frames else None  # Its settings and, in some protocols, its system prompt.
    agent |= _known(
        model_name=entrant.model and entrant.model.name, tool_definitions=offered_tools(frames), extra=request
    )
    return {
        "schema_version": "ATIF-v1.8",
        "session_id": name,
        "trajectory_id": name,
        "agent": agent,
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


def _frames(steps: Steps) -> list[Json]:
    calls = (step.event for step in steps if isinstance(step.event, e.ModelCalled) and step.event.role == "agent")
    return [msgspec.json.decode(frame.read()) for frame in dict.fromkeys(call.frame for call in calls)]


def offered_tools(frames: list[Json]) -> list[Json] | None:
    """Every tool that the model was offered, as chat completions define one."""
    found: dict[str, Json] = {}
    offered = (tool for frame in frames if isinstance(tools := frame.get("tools"), list) for tool in tools)
    for tool in (one.get("function", one) for one in offered if isinstance(one, dict)):
        if isinstance(tool, dict) and isinstance(name := tool.get("name"), str):
            schema = tool.get("parameters") or tool.get("input_schema")
            found.setdefault(name, _known(name=name, description=tool.get("description"), parameters=schema))
    return [{"type": "function", "function": function} for function in found.values()] or None


def _turns(steps: Steps) -> list[Json]:
    turns: list[Json] = []
    replies: list[tuple[int, Json]] = []  # The model's in this attempt, by when each came: calls may overlap.
    for step in steps:
        match event := step.event:
            case e.SessionStarted(continued=False):
                turns.append(_turn(step, "user", event.instructions.text()))
            case e.FactAmended():
                turns.append(_turn(step, "user", event.notice))
            case e.Forked(message=message) if message:
                turns.append(_turn(step, "user", message))
            case e.SessionStarted() | e.HistoryShortened() | e.Submitted() | e.Faulted():
                turns.append(_turn(step, "system", title(step)))
            case e.ModelCalled(role="agent") if reply := step.one(e.ModelReplied):
                turns.append(_turn(step, "agent", reply.text) | _inference(step, event, reply))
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
        unseen += ["added", "text", "reply", "reasoning", "tool_calls"]
    return {name: value for name, value in document(step).items() if name not in unseen}


def _inference(step: Step, call: e.ModelCalled, reply: e.ModelReplied) -> Json:
    metrics = _known(cost_usd=reply.cost)
    if usage := reply.usage:
        metrics |= {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        metrics |= {"cached_tokens": usage.cache_read_tokens}
    parts = parts_of(reply)
    calls = [
        _tool_call(one.id or f"step-{step.number}-{at}", one.name, _arguments(one.arguments))
        for at, one in enumerate(parts.calls)
    ]
    said = _known(reasoning_content=parts.reasoning or None, tool_calls=calls or None)
    return {"model_name": call.model, "llm_call_count": 1, "metrics": metrics} | said


def _tool_call(name: str, function: str, arguments: Json) -> Json:
    return {"tool_call_id": name, "function_name": function, "arguments": arguments}


def _add_call(turn: Json, step: Step, command: e.CommandStarted) -> None:
    """A call that the reply shows keeps the tool's name and the arguments that the model gave it."""
    calls = turn.setdefault("tool_calls", [])
    arguments = {"command": command.command} if command.tool == "bash" else _arguments(command.command)
    free = [call for call in calls if "extra" not in call]
    # Where a provider gives no ids, or one id twice, the arena makes its own.
    same = [call for call in free if call["tool_call_id"] == command.call_id and call["arguments"] == arguments]
    same += [call for call in free if call["arguments"] == arguments or call["tool_call_id"] == command.call_id]
    if not same:
        same = [_tool_call(command.call_id or f"step-{step.number}", command.tool, arguments)]
        calls += same
    same[0]["extra"] = {"arena_step": step.number}
    name = same[0]["tool_call_id"] = command.call_id or same[0]["tool_call_id"]
    if step.one(e.CommandFinished):
        fields = document(step)
        extra = _known(**{key: fields.get(key) for key in ("exit_code", "stopped", "size", "files")})
        result = {"source_call_id": name, "content": fields["output"], "extra": extra}
        turn.setdefault("observation", {"results": []})["results"].append(result)


def _arguments(text: str) -> Json:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text, type=Json)
    return {"command": text}


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
