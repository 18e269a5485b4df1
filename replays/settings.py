"""A run's effective settings, as its log records them."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from orsim.controller import Policy, PolicyName
from sandboxes.spec import Resources

Arm = Literal["ask", "no-ask", "told"]
Driver = Literal["person", "policy"]
Size = Literal["demo", "full"]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0, lt=1e12)]
Dollars = Annotated[float, Meta(ge=0, lt=1e12)]

# Not an option of the installer's, nor an address or a path, which could hold a password or change unseen.
Requirement = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.\[\],<>=!~*+| -]*\Z")]
Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Part of the settings. A misspelt key is an error."""


class Price(Section, frozen=True):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    above: "dict[int, Price]" = {}  # The price of a call with more than so many input tokens.
    cache_write_1h: Dollars | None = None  # Twice `input`, unless it is given.


class Model(Section, frozen=True):
    name: str  # PROTOCOL/NAME
    base_url: str | None = None
    endpoint: str | None = None  # Where calls went when the run began, less any secret. For the record only.
    key_variable: str | None = None  # The name of the variable that holds the key, never the key.
    parameters: dict[str, Any] = {}  # Sampling and reasoning settings, sent with each call.
    price: Price | None = None
    context_window: Count | None = None  # Tokens. For a CLI agent that does not know the model.
    price_listed: bool = False  # Whether `price` is from the price table, which is then asked again at each call.


class Additions(Section, frozen=True, kw_only=True):
    """To the tools that every sandbox has, for a whole run or for one entrant."""

    packages: tuple[Requirement, ...] = ()  # From PyPI.
    programs: tuple[Requirement, ...] = ()  # From conda-forge.
    secret_variables: tuple[Variable, ...] = ()  # The names of variables to pass on, never their values.
    secret_files: dict[Variable, str] = {}  # Each variable is set to the path of that file's copy in the sandbox.


class Entrant(Additions, frozen=True):
    name: str
    agent: str
    model: Model | None = None
    arm: Arm = "ask"
    instructions: str = ""  # Added to the task's.
    command: str | None = None  # The shell line that is the agent.
    mount: str | None = None  # A folder with that agent's code.
    scripted: bool = False
    function: str | None = None  # The name under which a Python function was given as the agent.
    trusted: bool = False  # Its own code ran outside the sandbox, where it could have read the tasks' secrets.
    driver: Driver | None = None  # Who sends its commands, if they come from outside the arena.

    @property
    def name_without_arm(self) -> str:
        return self.name.removesuffix(f" [{self.arm}]")


class Limits(Section, frozen=True):
    """Budgets for each session, but for `max_run_cost`."""

    max_steps: Count = 1000
    max_questions: Annotated[int, Meta(ge=0)] = 200
    max_cost: Positive | None = None
    max_run_cost: Positive | None = None
    time_limit: Positive = 12 * 3600
    command_timeout: Positive = 3600
    judge_timeout: Positive = 120  # For each case.
    max_attempts: Count = 5


class Settings(Additions, frozen=True):
    tasks: tuple[str, ...] = ()
    entrants: tuple[Entrant, ...] = ()
    repeats: Count = 1
    concurrency: Count = 8
    seed: int = 0
    size: Size = "demo"
    references: str | None = None  # A file of reference objectives for tasks that have none.
    quality_cap: Annotated[float, Meta(ge=1, lt=1e12)] = 2.0
    client_model: Model | None = None
    client_policy: PolicyName = "paper"
    review_model: Model | None = None
    sandbox: str = "local"
    launcher: dict[str, Any] = {}  # That launcher's own options.
    resources: Resources = Resources()
    limits: Limits = Limits()

    @property
    def policy(self) -> Policy:
        return Policy(self.client_policy, self.limits.max_questions)
