"""A task that is decided a round at a time, with the command `commit_period`."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from arena.sessions.delivery.commits import logged_commits, rounds_seen, sources
from arena.sessions.delivery.file_argument import read_argument
from arena.sessions.session import Session
from replays import events as e
from replays.blob import Blob
from sandboxes.commands import Call, Handler, Reply
from sandboxes.sandbox import File
from scenarios.task import Task
from verifiers.adapter import adapter_for
from verifiers.episodes import Commit
from verifiers.rolling import Refusal, Round, plans_of, unfold
from verifiers.worker import TaskFault

DELIVERY = """\
The work unfolds in rounds. {state} holds the state of the open round, and may name further files. Write a plan, and \
run `commit_period FILE`. That locks the decision for good, and prints the next round's state. {rules} Go on until the \
state's "phase" is "completed": every round must be committed. Only commits are judged, and /output is not used."""
REPEATED = (
    "Nothing was locked now: round {round} was locked with {which} plan before an interruption. "
    "Go on from this state, and if a round is open, commit your plan for it."
)


class Rolling:
    def __init__(self, task: Task) -> None:
        self._verifier = task.verifier
        self._path = f"/input/{adapter_for(task.verifier).state_file}"
        self._commits: list[Commit] = []  # Final, over all of the session's attempts.
        self._seen = 0  # How many of their replies the agent is known to have had.
        self._session: Session
        self._round: Round

    @property
    def instructions(self) -> str:
        return DELIVERY.format(state=self._path, rules=adapter_for(self._verifier).commit_rules)

    @asynccontextmanager
    async def open(self, session: Session) -> AsyncIterator[Mapping[str, Handler]]:
        self._session = session
        earlier = session.log.read()
        self._commits = logged_commits(earlier, self._verifier.reviewed)
        self._seen = rounds_seen(earlier, session.history)
        rounds = await self._unfold(self._commits)
        if isinstance(rounds, Refusal):
            raise TaskFault(f"the episode no longer takes what was committed: {rounds.cause}")
        await self._reveal(rounds, since=0)
        await self._show_state([])
        yield {"commit_period": self._commit}

    async def collect(self, session: Session, wrecked: bool) -> Mapping[str, bytes | int]:
        return plans_of(self._verifier, self._commits)

    async def _commit(self, call: Call) -> Reply:
        if len(call.args) != 1:
            return Reply("Usage: commit_period PLAN_FILE", 2)
        plan = await read_argument(self._session, call)
        if isinstance(plan, Reply):
            return plan
        if self._seen < len(self._commits):
            return await self._repeat(plan)
        if self._round.over:
            return Reply(json.dumps({"phase": "protocol_error", "error": "every round is already locked"}), 1)
        await self._session.snapshot()
        commit = Commit(plan, sources(self._session.workspace.files) if self._verifier.reviewed else {})
        rounds = await self._unfold([*self._commits, commit])
        if isinstance(rounds, Refusal):
            return Reply(json.dumps({"phase": "rejected", "error": f"{rounds.cause}; the round is still open"}), 1)
        self._commits.append(commit)
        self._session.log.note(e.Committed(len(self._commits), Blob.of(plan)))
        await self._reveal(rounds, since=len(self._commits))
        return await self._reply(len(self._commits))

    async def _repeat(self, plan: bytes) -> Reply:
        """The agent missed a reply, so this plan may be meant for a round that is locked. It must not lock another."""
        same = plan == self._commits[self._seen].plan
        note = REPEATED.format(round=self._seen + 1, which="this" if same else "another")
        return await self._reply(self._seen + 1 if same else len(self._commits), note)

    async def _reply(self, seen: int, *notes: str) -> Reply:
        notices = self._session.notices
        fresh = [text for text in notices.unsent if text not in notices.handed]
        state = await self._show_state([*notes, *fresh])

        def delivered() -> None:
            self._seen = max(self._seen, seen)
            notices.handed.update(fresh)

        return Reply(state, delivered=delivered)

    async def _show_state(self, notices: Sequence[str]) -> str:
        state = json.dumps(({"notices": notices} if notices else {}) | self._round.state)
        await self._session.sandbox.put({self._path: File(state.encode(), 0o444)})
        return state

    async def _unfold(self, commits: Sequence[Commit]) -> list[Round] | Refusal:
        return await unfold(self._session.episodes, self._verifier, [commit.plan for commit in commits])

    async def _reveal(self, rounds: Sequence[Round], since: int) -> None:
        """Nothing of a round enters the sandbox until it, and the commit that opened it, are durable."""
        session, self._round = self._session, rounds[-1]
        opened = [] if self._round.over else [e.RoundOpened(len(rounds), Blob.of(json.dumps(self._round.state)))]
        await session.log.record(*opened)
        for number, round in enumerate(rounds[since:], since + 1):
            if not round.over:
                await session.amend(number)
            if round.files:
                await session.sandbox.put({path: File(content, 0o444) for path, content in round.files.items()})
