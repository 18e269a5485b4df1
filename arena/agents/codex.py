"""OpenAI's Codex, run without a terminal."""

import platform
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from arena.agents.program import run_program
from arena.gateway import URL
from arena.installs import install_from_npm, npm_platform
from arena.sessions import instructions
from arena.sessions.notices import NOTICES
from arena.sessions.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.sandbox import File
from sandboxes.spec import HOME, Report
from scenarios.task import Task

VERSION = "0.177.4"
FOLDER = "/opt/codex"
OPTIONS = '--skip-git-repo-check --dangerously-bypass-approvals-and-sandbox --model "$ARENA_MODEL"'
SETTINGS = f"""\
model_provider = "arena"
web_search = "disabled"
allow_login_shell = false  # A login shell may drop `ask` and the toolbox from its PATH.
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.arena]
name = "arena"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = 2000000000  # The gateway is what gives up on a provider.
"""


class Codex(Struct, frozen=True):
    settings: str
    mounts: Mapping[str, Path]
    versions: Mapping[str, str]
    resumable: bool = True

    async def work(self, session: Session) -> Ending:
        await session.sandbox.put({f"{HOME}/.codex/config.toml": File(self.settings.encode())})
        first = f"{FOLDER}/bin/codex exec {OPTIONS} - < {instructions.PATH}"
        again = f"{FOLDER}/bin/codex exec resume --last {OPTIONS} - < {NOTICES}"
        return await run_program(session, first, again=again)


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Codex:
    assert entrant.model
    window = f"model_context_window = {tokens}\n" if (tokens := entrant.model.context_window) else ""
    folder = await install_from_npm("Codex", f"@openai/codex@{VERSION}-{npm_platform()}", report)
    programs = folder / "vendor" / f"{platform.machine()}-unknown-linux-musl"
    return Codex(window + SETTINGS, {FOLDER: programs}, {"codex": VERSION})
