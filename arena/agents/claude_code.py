"""Anthropic's Claude Code, run without a terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from arena.agents.program import run_program
from arena.installs import install_from_npm, npm_platform
from arena.models.vendors import split_name
from arena.sessions import instructions
from arena.sessions.notices import NOTICES
from arena.sessions.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task

VERSION = "2.1.358"
HOME = "/opt/claude-code"
COMMAND = f"{HOME}/claude --print --dangerously-skip-permissions --disallowedTools WebSearch,WebFetch"
MODEL_VARIABLES = (
    "ANTHROPIC_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("FABLE", "OPUS", "SONNET", "HAIKU")),
)
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0",  # Or a subagent that is still at work is stopped after ten minutes.
    # The gateway is what gives up on a provider. These are the longest waits that a JavaScript timer can hold.
    **dict.fromkeys(
        ("API_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS"), "2000000000"
    ),
}


class ClaudeCode(Struct, frozen=True):
    env: dict[str, str]
    mounts: Mapping[str, Path]
    versions: Mapping[str, str]
    resumable: bool = True

    async def work(self, session: Session) -> Ending:
        milliseconds = str(min(int(session.limits.command_timeout * 1000), 2_000_000_000))
        env = self.env | dict.fromkeys(("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"), milliseconds)
        first, again = f"{COMMAND} < {instructions.PATH}", f"{COMMAND} --continue < {NOTICES}"
        return await run_program(session, first, env, again)


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> ClaudeCode:
    assert entrant.model
    api, model = split_name(entrant.model)
    package = f"@anthropic-ai/claude-code-{npm_platform()}@{VERSION}"
    folder = await install_from_npm("Claude Code", package, report)
    env = ENVIRONMENT | dict.fromkeys(MODEL_VARIABLES, model)
    if api.SDK != "anthropic":
        env["ENABLE_TOOL_SEARCH"] = "false"  # Loading tools on demand is a feature of Anthropic's API.
    if entrant.model.context_window:
        env["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(entrant.model.context_window)
    return ClaudeCode(env, {HOME: folder}, {"claude-code": VERSION})
