"""What an agent is told at the start, whatever kind of agent it is."""

from arena.sessions.equipment import additions
from arena.sessions.notices import NOTICES
from replays.settings import Entrant, Settings
from replays.terminal import counted
from sandboxes.extra_tools import COMPILERS
from scenarios.task import Task

PATH = "/input/instructions.md"
SOLVERS = "OR-Tools, HiGHS, PyVRP, Pyomo, SciPy, NumPy, numba, pandas, PyArrow, DuckDB and openpyxl"


def instructions(task: Task, entrant: Entrant, settings: Settings, delivery: str) -> str:
    limits = settings.limits
    sections = {
        "Your engagement": (
            "You are an operations research consultant. The client's brief follows. Work out what they need, solve "
            "it, and deliver. Your work is checked against all of the client's real requirements, and a plan that "
            "breaks any of them is worth nothing. Beyond that, the better its objective the better. You will get no "
            "feedback from that check."
        ),
        "Your machine": _machine(entrant, settings),
        "The client": _client(entrant, limits.max_questions),
        "Delivery": f"{delivery}\n\n{task.instructions}",
        "Further instructions": entrant.instructions,
        "The brief": brief(task, entrant),
    }
    return "\n\n".join(f"# {heading}\n\n{text.strip()}" for heading, text in sections.items() if text) + "\n"


def brief(task: Task, entrant: Entrant) -> str:
    if entrant.arm != "told":
        return task.brief
    facts = "\n\n".join(fact.text for fact in task.ledger.facts if fact.hidden)
    return f"{task.brief.rstrip()}\n\n## What else you should know\n\n{facts}\n"


def _machine(entrant: Entrant, settings: Settings) -> str:
    share, limits = settings.resources, settings.limits
    packages, programs = additions(settings, entrant)
    secrets = [name for one in (settings, entrant) for name in (*one.secret_variables, *one.secret_files)]
    cores = counted(share.cpus, "CPU core") if share.cpus else "a share of the CPU"
    sentences = [
        "The client's files are in /input. Commands start in /workspace.",
        f"You have {cores} and {share.memory_mib} MiB of memory, whatever `free` may say.",
        f"Your files count as memory, and may take {min(share.disk_mib, share.memory_mib)} MiB in all.",
        f"`python` has {SOLVERS}{'; and also ' + ', '.join(packages) if packages else ''}.",
        f"There are `cc`, `c++` (GCC {COMPILERS['gcc']}), `make` and the usual shell tools.",
        f"These programs are installed too: {', '.join(programs)}." if programs else "",
        f"These variables are set for licences: {', '.join(dict.fromkeys(secrets))}." if secrets else "",
        "There is no network.",
        f"You have {limits.time_limit:g} seconds in all, and one command may take {limits.command_timeout:g};",
        "a job left in the background runs on.",
    ]
    return " ".join(filter(None, sentences))


def _client(entrant: Entrant, questions: int) -> str:
    asking = (
        f'Put a question to the client at any time with the command `ask "QUESTION"`, up to {questions} times. They '
        "know their business, but nothing of modelling. Specific questions get the best answers."
    )
    # Said of every task, so that it does not give away which ones change.
    changes = f"If a requirement changes you will be told, and the notice is kept in {NOTICES}."
    return f"{'The client is not available for questions.' if entrant.arm == 'no-ask' else asking} {changes}"
