"""Everything that can happen in a run. These types are the log's format: see docs/log-format.md before changing one."""

from typing import Literal

from msgspec import Struct

from orsim.exchange import Exchange
from orsim.ledger import Ledger
from replays.blob import Blob
from replays.labels import Label
from replays.settings import Settings, Size
from verifiers.verdict import Verdict

Role = Literal["agent", "client", "reviewer", "annotator", "probe"]  # A probe tests why a request was refused.
FaultSource = Literal["model", "sandbox", "client", "task", "setup", "arena"]
Limit = Literal["steps", "time", "cost"]
Ending = Literal["submitted", "exited", "stalled", "crashed", "refused", "bad_request", "sandbox_wrecked"] | Limit
Refusal = Literal["filter", "overflow", "garbled", "request"]


class Event(Struct, frozen=True, tag=True, tag_field="kind"):
    pass


class Record(Struct, frozen=True):
    """An event in its place in a log."""

    seq: int
    at: int  # Milliseconds since the Unix epoch.
    session: str | None
    event: Event


# The run


class RunStarted(Event, frozen=True):
    settings: Settings
    versions: dict[str, str]
    enforcement: dict[str, str]  # What holds each of the sandbox's limits.


class RunResumed(Event, frozen=True):
    settings: Settings
    versions: dict[str, str]
    enforcement: dict[str, str]


class RunEnded(Event, frozen=True):
    reason: Literal["finished", "interrupted", "run_cost"]


class TaskLoaded(Event, frozen=True):
    name: str
    scenario: str
    problem_class: str
    type: Literal["static", "rolling", "asof"]
    direction: Literal["minimize", "maximize"]
    size: Size | None  # Only bundled tasks have sizes.
    brief: str
    ledger: Ledger
    references: dict[str, float | None]  # By case.
    groups: dict[str, tuple[str, ...]]  # Named sets of cases.
    source: str  # The bundled name or the folder that loads it again.
    digest: str
    verifier: str
    guessable: bool = False  # Whether it was generated from a seed that could be searched for.


class TaskSkipped(Event, frozen=True):
    name: str
    cause: str


# A session's course


class SessionPlanned(Event, frozen=True):
    task: str
    entrant: str
    repeat: int


class SessionStarted(Event, frozen=True):
    attempt: int
    continued: bool  # Whether it goes on from the attempt before, rather than afresh.
    instructions: Blob


class Forked(Event, frozen=True):
    """The session's events so far are copies, with their times, of another log's up to a step of its `session`."""

    parent_head: str
    parent_log: str  # The identity of that log, which stays as it grows.
    session: str
    step: int
    model: str | None = None  # The one that takes over, if it is another.
    message: str = ""  # What the agent is sent next.
    told: tuple[str, ...] = ()  # The facts that the message hands over.
    not_restored: tuple[str, ...] = ()


class Submitted(Event, frozen=True):
    ending: Ending
    plans: dict[str, Blob]  # By case. A case with no output is absent.
    oversized: tuple[str, ...] = ()  # Cases whose output was too large to take.


class Judged(Event, frozen=True):
    """The last verdict on a session is the one that counts."""

    verdict: Verdict


class Faulted(Event, frozen=True):
    """The attempt ended through no doing of the agent's."""

    source: FaultSource
    cause: str


class Waited(Event, frozen=True):
    """Time that does not count as the agent's: a provider's back-off, say, or the client's thinking."""

    seconds: float


class ResourcesUsed(Event, frozen=True):
    cpu_seconds: float
    crowding: float  # Processes to a core, on average while it computed. In the logs of 0.1.0, over the whole host.


# Model calls


class Usage(Struct, frozen=True):
    input_tokens: int = 0  # All of them, cached or not.
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0  # Those of the writes that are kept for an hour.


class ModelCalled(Event, frozen=True):
    """A request, logged before it is sent. Its messages are the first `kept` of call `base`, and then `added`."""

    call: int  # Counts up within the session, over all roles and attempts.
    role: Role
    model: str
    base: int | None
    kept: int
    added: Blob  # A JSON array.
    frame: Blob  # The rest of the request (tools, system prompt, settings), as a JSON object.
    subagent: bool = False


class ModelReplied(Event, frozen=True):
    call: int
    text: str  # What the model said, for people to read.
    reply: Blob  # The whole reply, as the provider's JSON.
    usage: Usage | None  # None where the provider gave no figures.
    cost: float | None  # US dollars. None where the price or the usage is unknown.


class ModelFailed(Event, frozen=True):
    call: int
    cause: str
    status: int | None
    retried: bool
    maybe_billed: bool = False  # The provider had begun to answer.
    refusal: Refusal | None = None  # What about this one request was refused, where the evidence shows it.


class HistoryShortened(Event, frozen=True):
    messages: int  # How many of the oldest messages now have their output cut.


# Work in the sandbox


class CommandStarted(Event, frozen=True):
    command: str
    tool: str = "bash"  # For a CLI agent's other tools, `command` holds the arguments as JSON.
    call_id: str | None = None  # The model's name for this tool call.


class CommandFinished(Event, frozen=True):
    output: Blob  # Both ends of it, where it was too long.
    size: int
    exit_code: int | None
    stopped: Literal["time", "output", "memory"] | None = None  # The limit that cut it short.
    call_id: str | None = None


class FileChange(Struct, frozen=True):
    path: str
    size: int
    content: Blob | None  # None where the file was too large to keep.
    executable: bool = False


class FilesChanged(Event, frozen=True):
    changed: tuple[FileChange, ...]
    removed: tuple[str, ...]


# The client


class Answered(Event, frozen=True):
    exchange: Exchange


class QuestionRefused(Event, frozen=True):
    """A question that never reached the client, and cost no budget."""

    question: str
    reason: Literal["empty", "oversized", "not_utf8", "budget", "no_ask"]


class FactAmended(Event, frozen=True):
    fact: str
    notice: str


# Engagements that unfold over time


class RoundOpened(Event, frozen=True):
    round: int
    state: Blob


class Committed(Event, frozen=True):
    round: int
    plan: Blob


# Added after a session


class CandidateJudged(Event, frozen=True):
    """A verdict, unseen by the agent, on what `/output` held just after event `seq`."""

    seq: int
    verdict: Verdict


class Annotated(Event, frozen=True):
    source: str
    by_model: bool
    label: Label


EVENTS: tuple[type[Event], ...] = tuple(Event.__subclasses__())
