"""A strict mock of each provider: it answers in that provider's manner, and refuses what the provider would.

Each was written from the sources that it names, and none has been compared with the paid service. Every reply bills
1,000 tokens of input, of which 400 are cached, and 100 of output, of which 80 are reasoning.
"""

import json
from hashlib import sha256

from arena.models.vendors import VENDORS
from tests.mocks import spelling
from tests.mocks.script import Raw, Refuse, Say
from tests.mocks.server import ModelServer

INPUT, CACHED, OUTPUT, REASONING = 1000, 400, 100, 80


class Chat:
    """What every server of chat completions asks: each tool call has its result, straight after it."""

    apis = ("chat",)
    too_long = None  # Its error for a conversation that does not fit.

    def __init__(self):
        self.issued = {}  # Each turn with tool calls, by the id of its first.

    def attach(self, message, name):
        """Add what this provider puts beside a turn."""

    def needed_back(self, message):
        return None

    def usage(self, usage):
        return usage | {"completion_tokens_details": {"reasoning_tokens": REASONING}}

    def pieces(self, calls):
        for index, call in enumerate(calls):
            first, rest = spelling.halves(call["function"]["arguments"])
            yield call | {"index": index, "function": call["function"] | {"arguments": first}}
            yield {"index": index, "function": {"arguments": rest}}

    def objections(self, asked):
        waiting = []
        for message in [*asked.messages, {"role": "user", "content": "."}]:
            if message["role"] == "tool":
                if message["tool_call_id"] not in waiting[:1]:
                    yield "a tool message must answer a preceding tool call"
                waiting = waiting[1:]
            elif waiting or not (message.get("content") or message.get("tool_calls")):
                yield "a tool call has no result, or a message is empty"
            elif calls := message.get("tool_calls"):
                waiting = [call["id"] for call in calls]
                if self.needed_back(message) != self.needed_back(self.issued.get(waiting[0], message)):
                    yield f"what was attached to the turn must be passed back: {self.source}"

    def answer(self, asked, say):
        whole, _ = spelling.chat(say, asked.number, INPUT, OUTPUT)
        [choice], whole["usage"] = whole["choices"], self.usage(whole["usage"])
        self.attach(message := choice["message"], f"sealed-{asked.number}")
        calls = message.get("tool_calls", [])
        self.issued |= {call["id"]: message for call in calls[:1]}
        deltas = [{key: value} for key, value in message.items() if key != "tool_calls"]
        deltas += [{"tool_calls": [piece]} for piece in self.pieces(calls)]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
        metered = [{"choices": [], "usage": whole["usage"]}] * bool(asked.body.get("stream_options"))
        return whole, chunks + metered


class Responses:
    source = "https://developers.openai.com/api/docs/guides/reasoning"
    apis = ("responses",)
    too_long = '{"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}'

    def __init__(self):
        self.issued = {}

    @staticmethod
    def outline(items):
        return [[item.get(key) for key in ("type", "encrypted_content", "phase", "call_id")] for item in items]

    def objections(self, asked):
        items = asked.messages
        if asked.body.get("store") is not False:
            yield "nothing may be stored"
        for index, item in enumerate(items):
            turn = self.issued.get(item.get("type", "").endswith("_call") and item["call_id"], [])
            if self.outline(items[index + 1 - len(turn) : index + 1]) != self.outline(turn):
                yield "a turn's items must come back in order, with their reasoning and phase"
        calls, outputs = (
            [i["call_id"] for i in items if i.get("type", "").endswith(f"_call{x}")] for x in ("", "_output")
        )
        if sorted(calls) != sorted(outputs):
            yield "No tool output found for function call"

    def answer(self, asked, say):
        say.reasoning = f"sealed-{asked.number}"
        whole, events = spelling.responses(say, asked.number, INPUT, OUTPUT)
        for item in whole["output"]:
            item |= {"phase": "commentary" if say.calls else "final_answer"} if item["type"] == "message" else {}
        self.issued[whole["output"][-1].get("call_id", "")] = whole["output"]
        return whole, events


class Anthropic:
    source = "https://platform.claude.com/docs/en/build-with-claude/preserved-thinking"
    apis = ("messages",)
    too_long = '{"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"}'

    @staticmethod
    def blocks(message):
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]

    def signature(self, messages):
        said = [block for one in messages for block in self.blocks(one) if block["type"] != "thinking"]
        return sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()

    def objections(self, asked):
        if "max_tokens" not in asked.body or json.dumps(asked.body).count('"cache_control"') > 4:
            yield "max_tokens is required, and at most four blocks may have cache_control"
        waiting = []
        for index, message in enumerate(asked.messages):
            blocks = self.blocks(message)
            if sorted(waiting) != sorted(block["tool_use_id"] for block in blocks if block["type"] == "tool_result"):
                yield "each tool_use needs a tool_result in the next message"
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in blocks:
                if block["type"] == "thinking" and block["signature"] != self.signature(asked.messages[:index]):
                    yield "Invalid `signature` in `thinking` block. The block is bound to a different conversation."

    def answer(self, asked, say):
        say.reasoning = "Let me think."
        spelt = json.dumps(spelling.messages(say, asked.number, INPUT, OUTPUT))
        return json.loads(spelt.replace('"signed"', json.dumps(self.signature(asked.messages))))


class OpenAIChat(Chat):
    source = "https://developers.openai.com/api/reference/resources/chat"
    too_long = Responses.too_long

    def objections(self, asked):
        yield from super().objections(asked)
        if asked.tools and asked.body["model"].startswith("gpt-5.6"):
            yield "Function tools are not supported for this model in /v1/chat/completions"


class Gemini(Chat):
    """A turn's first call is signed. Calls come whole and with no index, and only the total counts the reasoning."""

    source = "https://ai.google.dev/gemini-api/docs/thought-signatures"
    too_long = '{"code": 400, "message": "The input token count exceeds the maximum number of tokens allowed"}'

    def attach(self, message, name):
        for call in message.get("tool_calls", [])[:1]:
            call["extra_content"] = {"google": {"thought_signature": name}}

    def needed_back(self, message):
        return message["tool_calls"][0].get("extra_content")

    def pieces(self, calls):
        return calls

    def usage(self, usage):
        return usage | {"completion_tokens": OUTPUT - REASONING}


class DeepSeek(Chat):
    source = "https://api-docs.deepseek.com/guides/thinking_mode"
    too_long = """{"message": "This model's maximum context length is 1048576 tokens."}"""

    def attach(self, message, name):
        message["reasoning_content"] = name if len(self.issued) % 2 else ""

    def needed_back(self, message):
        return message.get("reasoning_content")

    def usage(self, usage):
        return usage | {"prompt_tokens_details": None, "prompt_cache_hit_tokens": CACHED}


class XAI(Chat):
    source = "https://docs.x.ai/developers/model-capabilities/text/reasoning"
    too_long = """{"message": "This model's maximum prompt length is 500000 but the request contains more"}"""

    def usage(self, usage):
        return super().usage(usage) | {"completion_tokens": OUTPUT - REASONING}

    def objections(self, asked):
        yield from super().objections(asked)
        if asked.body.keys() & {"stop", "presence_penalty", "frequency_penalty"}:
            yield "a reasoning model does not take this argument"


class Qwen(DeepSeek):
    """Later pieces of a call have an empty id. Its first call in each session meets a passing rate limit."""

    source = "https://help.aliyun.com/en/model-studio/error-code-start"
    too_long = '{"code": "invalid_parameter_error", "message": "Range of input length should be [1, 983616]"}'
    usage, limited = Chat.usage, False

    def pieces(self, calls):
        return ({"id": ""} | piece for piece in super().pieces(calls))

    def answer(self, asked, say):
        self.limited = not self.limited and not asked.turn
        limit = Raw(429, json.dumps({"error": {"code": "insufficient_quota", "message": "Allocated quota exceeded"}}))
        return limit if self.limited else super().answer(asked, say)


class GLM(DeepSeek):
    source = "https://docs.z.ai/api-reference/api-code"
    too_long = '{"code": "1261", "message": "Prompt exceeds max length"}'
    usage = Chat.usage


class Doubao(Chat):
    source = "https://www.volcengine.com/docs/82379/1449737"
    too_long = '{"code": "InvalidParameter", "message": "Total tokens of image and text exceed max message tokens."}'

    def attach(self, message, name):
        message |= {"reasoning_content": "A summary.", "encrypted_content": name}

    def needed_back(self, message):
        return message.get("reasoning_content"), message.get("encrypted_content")


class OpenRouter(Chat):
    source = "https://openrouter.ai/docs/guides/best-practices/reasoning-tokens"
    too_long = """{"code": 400, "message": "This endpoint's maximum context length is 262144 tokens."}"""

    def attach(self, message, name):
        message["reasoning_details"] = [
            {"type": "reasoning.text", "text": "Let me think.", "signature": name, "index": 0},
            {"type": "reasoning.encrypted", "data": name, "index": 0},
        ]

    def needed_back(self, message):
        return message.get("reasoning_details")


class VLLM(Chat):
    """Its chat template parses the arguments of earlier calls, and takes a system message only at the start."""

    source = "https://docs.vllm.ai/en/latest/features/tool_calling"
    too_long = '{"code": 400, "message": "The decoder prompt (length 40000) is longer than the maximum model length"}'

    def attach(self, message, name):
        message["reasoning"] = name

    def objections(self, asked):
        yield from super().objections(asked)
        if any(message["role"] == "system" for message in asked.messages[1:]):
            yield "System message must be at the beginning."
        for call in (call for message in asked.messages for call in message.get("tool_calls", ())):
            if not call["function"]["arguments"].endswith("}"):
                yield "the arguments of a tool call are not JSON"


# By the prefix of a model's name. Meta and Tencent have no mock of their own, and are held to the API that they copy.
MOCKS = {
    "openai": OpenAIChat,
    "openai-responses": Responses,
    "anthropic": Anthropic,
    "gemini": Gemini,
    "deepseek": DeepSeek,
    "deepseek-responses": Responses,
    "xai": XAI,
    "xai-responses": Responses,
    "qwen": Qwen,
    "glm": GLM,
    "doubao": Doubao,
    "openrouter": OpenRouter,
    "vllm": VLLM,
    "meta-responses": Responses,
    "tencent": DeepSeek,
}


class StrictServer(ModelServer):
    """Serves each vendor beneath `/VENDOR`, with a key of its own. A request over `window` bytes does not fit."""

    def __init__(self, script, window=1 << 30):
        super().__init__(self.strictly)
        self.objections = []
        self._script, self._window, self._mocks = script, window, {}
        for name, vendor in VENDORS.items():
            url = f"{self.url}/{name}{'' if name == 'anthropic' else '/v1'}"
            self.env |= {vendor.url_variable: url, vendor.key_variable: f"sk-marked-for-{name}"}

    def strictly(self, asked):
        vendor = asked.path.split("/")[1]
        name = vendor + "-responses" * (asked.api == "responses")
        mock = self._mocks.setdefault((name, asked.body["model"]), MOCKS[name]())
        key = asked.headers.get("x-api-key") or asked.headers["authorization"].removeprefix("Bearer ")
        wrong_key = ["this is another vendor's key"] * (
            key != ("none" if vendor == "vllm" else f"sk-marked-for-{vendor}")
        )
        if objections := [*wrong_key, *mock.objections(asked)]:
            self.objections.append((name, objections[0]))
            return Refuse(400, objections[0])
        if asked.size > self._window:
            return Raw(400, f'{{"error": {mock.too_long}}}')
        say = self._script(asked)
        say = Say(say) if isinstance(say, str) else say
        if not isinstance(say, Say):
            return say
        say = Say(say.text or "Here goes.", say.calls, cached=CACHED)
        if isinstance(answer := mock.answer(asked, say), Raw):
            return answer
        whole, events = answer
        return Raw(200, spelling.stream(asked.api, events) if asked.body.get("stream") else json.dumps(whole))
