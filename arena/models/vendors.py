"""The short names of models: `VENDOR/NAME`, or `VENDOR-responses/NAME` for a vendor's Responses API."""

from msgspec import Struct

from arena.errors import UsageError
from arena.models.apis import chat, messages, responses
from arena.models.apis.shapes import Api
from replays.settings import Model


class Vendor(Struct, frozen=True):
    url: str
    key_variable: str
    listed_as: str | None = None  # In the price table.

    @property
    def url_variable(self) -> str:
        return self.key_variable.replace("API_KEY", "BASE_URL")


VENDORS = {
    "openai": Vendor("https://api.openai.com/v1", "OPENAI_API_KEY", "openai"),
    "anthropic": Vendor("https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic"),
    "gemini": Vendor("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "google"),
    "deepseek": Vendor("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek"),
    "xai": Vendor("https://api.x.ai/v1", "XAI_API_KEY", "x-ai"),
    "qwen": Vendor("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"),
    "glm": Vendor("https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "zai"),
    "doubao": Vendor("https://ark.cn-beijing.volces.com/api/v3", "ARK_API_KEY"),
    "meta": Vendor("https://api.meta.ai/v1", "META_API_KEY", "meta"),
    "tencent": Vendor("https://tokenhub-intl.tencentcloudmaas.com/v1", "TOKENHUB_API_KEY"),
    "openrouter": Vendor("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
}
APIS: dict[str, Api] = {
    **dict.fromkeys(VENDORS, chat),
    **{f"{vendor}-responses": responses for vendor in VENDORS if vendor != "anthropic"},
    "anthropic": messages,
}


def split_name(model: Model) -> tuple[Api, str]:
    """The model's API, and its name there."""
    prefix, _, name = model.name.partition("/")
    if prefix not in APIS or not name.strip():
        known = ", ".join(f"{vendor}/" for vendor in ("openai-responses", *VENDORS))
        raise UsageError(f"unknown model {model.name!r}: write its name after one of {known}")
    return APIS[prefix], name


def vendor_name(model: Model) -> str:
    split_name(model)
    return model.name.partition("/")[0].removesuffix("-responses")


def vendor_of(model: Model) -> Vendor:
    return VENDORS[vendor_name(model)]
