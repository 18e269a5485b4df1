"""Where a model is served, and the key to it."""

import os
from collections.abc import Iterable
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from msgspec import Struct

from arena.errors import UsageError
from arena.models.vendors import VENDORS, vendor_of
from replays.settings import Model

SHORTEST_REAL_KEY = 12
NO_KEY = "none"
HIDDEN = b"[key]"


class Access(Struct, frozen=True):
    url: str
    key: str

    def __repr__(self) -> str:
        return f"Access({self.shown})"

    @property
    def shown(self) -> str:
        parts = urlsplit(self.url)
        return self.hide(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".encode()).decode()

    @property
    def secrets(self) -> list[bytes]:
        parts = urlsplit(self.url)
        in_url = [parts.username, parts.password, *(value for _, value in parse_qsl(parts.query))]
        return [form.encode() for secret in (self.key, *in_url) if secret for form in {secret, unquote(secret)}]

    def hide(self, text: bytes, shortest: int = 5) -> bytes:
        """Secrets below `shortest` are left, as the dummy key of a local server may be an ordinary word."""
        for secret in self.secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, HIDDEN)
        return text


def access(model: Model) -> Access:
    """Read from today's environment, so that a run can be resumed with another key or endpoint."""
    vendor = vendor_of(model)
    url_variable = vendor.url_variable
    url = model.base_url or os.environ.get(url_variable, "").strip() or vendor.url
    parts = _parse(url, f"the base_url of {model.name}" if model.base_url else url_variable)
    # The maker's key goes to another endpoint only where the config says so.
    usual = not model.base_url or url.rstrip("/") == vendor.url
    variable = model.key_variable or (vendor.key_variable if usual else None)
    key = _key(model, variable) if variable else NO_KEY
    if model.base_url and (parts.username or parts.query):
        raise UsageError(f"the base_url of {model.name} is logged, so it may hold no secret; use {url_variable}")
    return Access(url, key)


def known_keys(models: Iterable[Model | None]) -> list[bytes]:
    """These models' keys, and whatever the vendors' own variables hold. None may be logged, or enter a sandbox."""
    keys = [os.environ.get(vendor.key_variable, "").strip() for vendor in VENDORS.values()]
    keys += [access(model).key for model in models if model]
    return [os.fsencode(key) for key in keys if len(key) >= SHORTEST_REAL_KEY]


def _parse(url: str, source: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts
    except ValueError:
        pass
    raise UsageError(f"{source} is not an http:// or https:// URL")


def _key(model: Model, variable: str) -> str:
    if variable not in os.environ and not (variable.isidentifier() and variable.isupper()):  # It may be a key.
        raise UsageError(f"the key_variable of {model.name} must name an environment variable that is set")
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UsageError(f"{model.name} needs a key: set {variable}")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} has characters that no key has")
    return key
