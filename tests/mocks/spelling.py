"""A reply in each API's words: whole, and as the events of a stream."""

import json


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(say, name, inward, outward):
    calls = [
        {"id": f"call_{name}_{n}", "type": "function", "function": {"name": call.name, "arguments": call.json}}
        for n, call in enumerate(say.calls)
    ]
    message = {"role": "assistant", "content": say.text or None}
    message |= ({"tool_calls": calls} if calls else {}) | (
        {"reasoning_content": say.reasoning} if say.reasoning else {}
    )
    finish = say.finish or ("length" if say.cut_short else "tool_calls" if calls else "stop")
    usage = {"prompt_tokens": inward, "completion_tokens": outward, "total_tokens": inward + outward}
    usage = usage | {"prompt_tokens_details": {"cached_tokens": say.cached}} if say.metered else None
    head = {"id": f"chatcmpl-{name}", "created": 0, "model": "mock"}
    deltas = [{"role": "assistant"}]
    deltas += [{"reasoning_content": half} for half in halves(say.reasoning) if half]
    deltas += [{"content": half} for half in halves(say.text) if half]
    for index, call in enumerate(calls):
        first, rest = halves(call["function"]["arguments"])
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": first}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    whole = head | {"object": "chat.completion", "choices": choices, "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def responses(say, name, inward, outward):
    items = []
    if say.reasoning:
        items.append({"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": say.reasoning})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content})
    for n, call in enumerate(say.calls):
        ids = {"id": f"fc_{name}_{n}", "call_id": f"call_{name}_{n}"}
        kind, key = ("custom_tool_call", "input") if call.custom else ("function_call", "arguments")
        items.append({"type": kind, **ids, "name": call.name, key: call.json})
    usage = {"input_tokens": inward, "output_tokens": outward, "total_tokens": inward + outward}
    usage["input_tokens_details"] = {"cached_tokens": say.cached, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    reason = say.finish or ("max_output_tokens" if say.cut_short else None)
    status = "incomplete" if reason else "completed"
    whole = {"id": f"resp_{name}", "object": "response", "created_at": 0, "model": "mock", "status": status}
    whole |= {"output": items, "usage": usage if say.metered else None, "error": None}
    whole["incomplete_details"] = {"reason": reason} if reason else None
    events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(items):
        events += [
            {"type": f"response.output_item.{s}", "output_index": index, "item": item} for s in ("added", "done")
        ]
    return whole, [*events, {"type": f"response.{status}", "response": whole}]


def messages(say, name, inward, outward):
    blocks = []  # Each as it ends, as it starts, and its deltas.
    if say.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in halves(say.reasoning)]
        start = {"type": "thinking", "thinking": "", "signature": ""}
        end = start | {"thinking": say.reasoning, "signature": "signed"}
        blocks.append((end, start, [*deltas, {"type": "signature_delta", "signature": "signed"}]))
    if say.text:
        deltas = [{"type": "text_delta", "text": half} for half in halves(say.text)]
        blocks.append(({"type": "text", "text": say.text}, {"type": "text", "text": ""}, deltas))
    for n, call in enumerate(say.calls):
        start = {"type": "tool_use", "id": f"toolu_{name}_{n}", "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(call.json)]
        blocks.append((start | {"input": call.arguments}, start, deltas))
    stop = {"stop_reason": say.finish or ("max_tokens" if say.cut_short else "tool_use" if say.calls else "end_turn")}
    usage = {"input_tokens": inward - say.cached, "cache_read_input_tokens": say.cached, "output_tokens": outward}
    head = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "mock", "stop_sequence": None}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, (_, start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": outward}}, {"type": "message_stop"}]
    return head | stop | {"content": [end for end, *_ in blocks], "usage": usage}, events


def stream(api, events):
    if api == "chat":
        return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, events), "[DONE]"])
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
