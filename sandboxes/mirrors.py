"""Where this machine gets its packages, as its user has told conda, mamba, pixi and pip."""

import configparser
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sandboxes.spec import SetupError

if TYPE_CHECKING:
    from rattler import Client

# In each list, a later file outranks an earlier one.
CONDARCS = (
    *("/etc/conda/.condarc", "/etc/conda/condarc", "$CONDA_ROOT/.condarc", "~/.config/conda/.condarc"),
    *("~/.config/conda/condarc", "~/.conda/.condarc", "~/.conda/condarc", "~/.condarc", "~/.mambarc"),
    *("$CONDA_PREFIX/.condarc", "$CONDARC", "$MAMBARC"),
)
PIP_CONFS = ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf", "$PIP_CONFIG_FILE")
CHANNEL = "conda-forge"


@contextmanager
def conda_forge() -> Iterator[tuple[str, "Client"]]:
    """The channel's address, and a client with the user's proxies and logins."""
    from urllib.request import getproxies, proxy_bypass

    from rattler import Channel, Client, Config

    condarc, config = _condarc(), Config.load_from_default_locations("pixi")
    channel, own_proxies = Channel(_channel(condarc)).base_url, condarc.get("proxy_servers") or {}
    address, proxies = urlsplit(channel), getproxies() | own_proxies
    proxy = proxies.get(address.scheme) or proxies.get("all", "")
    if proxy.startswith("socks") and not proxy_bypass(address.hostname or ""):
        from sandboxes.socks_relay import relayed

        with relayed(channel, proxy) as client:
            yield channel, client
        return
    for scheme in own_proxies.keys() & {"http", "https"}:
        config.set(f"proxy-config.{scheme}", own_proxies[scheme])
    yield channel, Client.from_config(config)


def for_uv() -> dict[str, str]:
    """Variables that give uv the index that pip would use, unless uv has been given one."""
    conf = configparser.RawConfigParser(strict=False)
    try:
        conf.read(_existing(PIP_CONFS), "utf-8-sig")
    except (configparser.Error, ValueError) as error:
        raise SetupError(f"cannot read pip's settings: {error}") from None
    named = (conf.get(section, "index-url", fallback="") for section in ("install", "global"))
    index = os.environ.get("PIP_INDEX_URL") or next(filter(None, named), None)
    own = {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"} & os.environ.keys()
    return {"UV_DEFAULT_INDEX": index} if index and not own and not _existing(("~/.config/uv/uv.toml",)) else {}


def _channel(condarc: dict[str, Any]) -> str:
    listed = [one for one in condarc.get("channels") or () if "://" in one and one.rstrip("/").endswith(f"/{CHANNEL}")]
    if addresses := (condarc.get("mirrored_channels") or {}).get(CHANNEL) or listed:
        return str(addresses[0])
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or condarc.get("channel_alias")
    server = (condarc.get("custom_channels") or {}).get(CHANNEL) or alias
    return f"{server.rstrip('/')}/{CHANNEL}" if server else CHANNEL


def _condarc() -> dict[str, Any]:
    import yaml

    settings: dict[str, Any] = {}
    for path in _existing(CONDARCS):
        try:
            settings |= yaml.safe_load(os.path.expandvars(path.read_text("utf-8-sig"))) or {}
        except (OSError, ValueError, TypeError, yaml.YAMLError) as error:
            raise SetupError(f"cannot read {path}: {error}") from None
    return settings


def _existing(names: tuple[str, ...]) -> list[Path]:
    paths = (os.path.expanduser(os.path.expandvars(name)) for name in names)  # noqa: PTH111
    return [Path(path) for path in paths if os.access(path, os.R_OK) and Path(path).is_file()]
