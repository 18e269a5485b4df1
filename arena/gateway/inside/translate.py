# mypy: ignore-errors
"""LiteLLM's adapters between Anthropic Messages and OpenAI's APIs, as a filter of JSON lines. It calls no model."""

import json
import sys

out, sys.stdout = sys.stdout, sys.stderr  # LiteLLM may print.

from litellm import ModelResponse, ResponsesAPIResponse  # noqa: E402
from litellm.llms.anthropic.messages.adapters.transformation import LiteLLMAnthropicMessagesAdapter  # noqa: E402
from litellm.llms.anthropic.messages.native.fake_stream_iterator import (  # noqa: E402
    FakeAnthropicMessagesStreamIterator,
)
from litellm.llms.anthropic.messages.responses_adapters.transformation import (  # noqa: E402
    LiteLLMAnthropicToResponsesAPIAdapter,
)

CHAT, RESPONSES = LiteLLMAnthropicMessagesAdapter(), LiteLLMAnthropicToResponsesAPIAdapter()
# Sampling and reasoning settings are the entrant's, not those that Claude Code would choose for a Claude.
KEPT = ("model", "system", "messages", "tools", "tool_choice")


def request(chat, body):
    body = {key: body[key] for key in KEPT if key in body}
    if not chat:
        return RESPONSES.translate_request(body) | {"stream": True, "store": False}
    translated, _ = CHAT.translate_anthropic_to_openai(body)
    for message in translated["messages"]:
        message.pop("thinking_blocks", None)  # For LiteLLM's own client; providers read `reasoning_content`.
    return translated | {"stream": True, "stream_options": {"include_usage": True}}


def reply(chat, body, stream):
    if chat:
        message = CHAT.translate_openai_response_to_anthropic(ModelResponse(**body))
    else:
        message = RESPONSES.translate_response(ResponsesAPIResponse(**body))
    return b"".join(FakeAnthropicMessagesStreamIterator(message)).decode() if stream else json.dumps(message)


for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        answer = json.dumps({"value": {"request": request, "reply": reply}[name](*arguments)})
    except Exception as error:
        answer = json.dumps({"error": repr(error)[:1000]})
    print(answer, file=out, flush=True)
