"""Sessions as training conversations. Only the agent's own side is read, so they hold no fact that it was not told."""

from collections.abc import Iterator, Sequence

import msgspec

from arena.agents.shell_texts import SYSTEM, TOOLS, observed
from arena.models.apis.shapes import Json, user
from arena.models.increments import messages_of
from arena.models.portable import as_chat, chat_call, text_of
from arena.models.vendors import APIS
from arena.models.wire import decode
from replays import events as e
from replays.scoring.scores import SessionScore
from replays.state.attempt import counted, results
from replays.state.experiment import Experiment
from replays.views.export.atif import offered_tools


def conversations(experiment: Experiment, score: SessionScore) -> Iterator[Json]:
    """A row for each conversation of a scored session. There are several if its history was shortened or branched."""
    records = counted(experiment.records(score.id))
    outside = experiment.state.entrant(score.entrant).driver
    about = {"session": score.id, "entrant": score.entrant, "task": score.task, "outcome": score.outcome}
    for row in [_from_commands(records)] if outside else _from_calls(records):
        yield row | {"reward": score.trial and score.trial.z} | about


def _from_calls(records: Sequence[e.Record]) -> Iterator[Json]:
    events = [record.event for record in records]
    calls = {one.call: one for one in events if isinstance(one, e.ModelCalled) and one.role == "agent"}
    replies = {one.call: one for one in events if isinstance(one, e.ModelReplied) and one.call in calls}
    sizes = {
        n: one.kept + len(msgspec.json.decode(one.added.read(), type=list[msgspec.Raw])) for n, one in calls.items()
    }
    threads: dict[int, list[int]] = {}  # The answered calls of each conversation, by its last call.
    for number, call in calls.items():
        # Clients move a cache mark along their last two messages.
        goes_on = call.base in threads and sizes[call.base] - 2 <= call.kept and sizes[call.base] < sizes[number]
        earlier = threads.pop(call.base) if call.base and goes_on else []
        threads[number] = earlier + [number] * (number in replies)
    every_call = [one for one in events if isinstance(one, e.ModelCalled)]  # A probe may be another's base.
    forked = max((place for place, one in enumerate(events) if isinstance(one, e.Forked)), default=0)
    own = {one.call for one in events[forked:] if isinstance(one, e.ModelCalled)}  # The rest are its parent's.
    for answered in (thread for thread in threads.values() if thread and thread[-1] in own):
        last, frame = calls[answered[-1]], decode(calls[answered[-1]].frame.read())
        reply, messages = decode(replies[last.call].reply.read()), list(map(decode, messages_of(last, every_call)))
        system = text_of(frame.get("system") or frame.get("instructions"))
        chat = [{"role": "system", "content": system}] if system else []
        # Through the gateway, a program may speak another API than its model's name says.
        api = APIS["openai" if "choices" in reply else "openai-responses" if "output" in reply else "anthropic"]
        chat += as_chat(api, messages + api.read(reply).messages)
        row = {"messages": chat, "tools": offered_tools([frame]) or [], "model": last.model}
        tokens = [_tokens(decode(replies[number].reply.read())) for number in answered]
        yield row | ({"tokens": tokens} if any(any(one.values()) for one in tokens) else {})


def _tokens(reply: Json) -> Json:
    """Under the names by which vLLM sends ids, and OpenAI's two APIs send log-probabilities."""
    choice = (reply.get("choices") or [{}])[0]
    parts = [part for item in reply.get("output") or () for part in item.get("content") or ()]
    each = (choice.get("logprobs") or {}).get("content") or [
        one for part in parts for one in part.get("logprobs") or ()
    ]
    return {
        "prompt_token_ids": reply.get("prompt_token_ids"),
        "completion_token_ids": choice.get("token_ids"),
        "logprobs": [one.get("logprob") for one in each] or None,
    }


def _from_commands(records: Sequence[e.Record]) -> Json:
    """A session that was played from outside, written as the `shell` agent would have held it."""
    chat: list[Json] = [{"role": "system", "content": SYSTEM}]
    finished = results(records)
    for record in records:
        match event := record.event:
            case e.SessionStarted(continued=False):
                chat.append(user(event.instructions.text()))
            case e.CommandStarted() if (end := finished.get(record.seq)) and isinstance(end.event, e.CommandFinished):
                chat.append(_calling(id := f"call_{len(chat)}", "bash", {"command": event.command}))
                chat.append({"role": "tool", "tool_call_id": id, "content": observed(end.event)})
            case e.FactAmended() if event.notice not in chat[-1]["content"]:
                chat[-1]["content"] += f"\n\n{event.notice}"
            case e.Submitted(ending="submitted"):
                chat.append(_calling(f"call_{len(chat)}", "submit", {}))
    return {"messages": chat, "tools": [{"type": "function", "function": tool} for tool in TOOLS], "model": None}


def _calling(id: str, tool: str, arguments: Json) -> Json:
    return {"role": "assistant", "content": "", "tool_calls": [chat_call(id, tool, arguments)]}
