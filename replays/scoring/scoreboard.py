"""Scores, laid out for people."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from replays.scoring.scores import Scores, SessionScore
from replays.terminal import counted, dollars, percent, safe, table

MAX_LISTED = 10
CROWDED = 1.5  # Runnable processes per CPU.
COMPUTED = 2  # CPU seconds.
ENDINGS = {  # All but a plain submission or exit.
    "steps": "reached the step limit",
    "time": "reached the time limit",
    "cost": "reached the cost limit",
    "stalled": "stalled on empty replies",
    "crashed": "crashed",
    "refused": "met the model's refusal or content filter",
    "bad_request": "ended on a bad request of the agent's own",
    "sandbox_wrecked": "wrecked the sandbox",
}


def scoreboard(scores: Scores) -> Group:
    parts: list[RenderableType] = [leaderboard(scores), ""]
    if scores.groups:
        groups = table("Entrant", "Task", "Group", "Feas", "DAQ", left=3)
        for group in scores.groups:
            names = map(safe, (group.entrant, group.task, group.group))
            groups.add_row(*names, percent(group.feasibility), percent(group.daq))
        parts += [groups, ""]
    parts += [Text(safe(line), style="yellow") for line in warnings(scores)]
    parts += [Text(safe(line), style="dim") for line in conditions(scores)]
    return Group(*parts)


def leaderboard(scores: Scores) -> Table:
    """Where sessions are missing, it adds DAQ on the shared tasks, and DAQ if the unscored were zeros."""
    gaps = any(one.daq != one.shared_daq or one.errors or one.unfinished for one in scores.entrants)
    columns = ("Feas", "Q_feas", "DAQ", *(("Shared", "If zero") if gaps else ()), "sd", "DAQ_2", "DAQ_3")
    board = table("Entrant", "Scored", *columns, "Tokens", "Cost", "Rank")
    for one in scores.ranked:
        cautious = (one.shared_daq, one.daq_if_zero) if gaps else ()
        rates = one.feasibility, one.quality, one.daq, *cautious, one.daq_sd, one.daq_alpha["2.0"], one.daq_alpha["3.0"]
        board.add_row(
            safe(one.name),
            f"{one.sessions - one.errors - one.unfinished}/{one.sessions}",
            *map(percent, rates),
            f"{one.input_tokens + one.output_tokens:,}",
            ("≥" if one.cost_is_lower_bound and one.cost_usd is not None else "") + dollars(one.cost_usd),
            str(one.rank or "-"),
        )
    return board


def warnings(scores: Scores) -> Iterator[str]:
    """Whatever a reader must know before quoting these scores."""
    yield from scores.kept_apart
    for one in scores.entrants:
        if one.errors or one.unfinished:
            yield (
                f"{one.name}: {one.errors} in error and {one.unfinished} unfinished, of {one.sessions}, go unscored."
                + ("" if one.daq_if_zero is None else f" As zeros they would give DAQ {percent(one.daq_if_zero)}.")
            )
        if one.fork:
            yield f"{one.name}: not ranked, since it went on from another session."
        elif one.rank is None and one.daq is not None:
            yield f"{one.name}: not ranked, since it shares too few scored tasks with the others."
        if one.rank and one.shared_tasks < one.daq_tasks:
            yield f"{one.name}: ranked on the {counted(one.shared_tasks, 'task')} that all ranked entrants share."
        if unusual := [f"{count} {ENDINGS[ending]}" for ending, count in one.endings.items() if ending in ENDINGS]:
            yield f"{one.name}: of the sessions that were judged, {', '.join(unusual)}."
        if one.daq_tasks < one.tasks:
            yield f"{one.name}: DAQ covers {one.daq_tasks} of {counted(one.tasks, 'task')}; the rest have no reference."
        if one.lost_calls:
            fate = "had no reply when the log was read" if one.unfinished else "never came back"
            yield f"{one.name}: {counted(one.lost_calls, 'call')} {fate}, so tokens and cost are lower bounds."
        if names := ", ".join(one.mixed_versions):
            yield f"{one.name}: these scores mix versions ({names}), as the run was resumed after a change."
    for cause, count in Counter(one.cause for one in scores.sessions if one.cause).most_common(MAX_LISTED):
        yield f"Error in {counted(count, 'session')}: {cause}"
    for task in sorted({one.task for one in scores.sessions if one.capped}):
        yield f"{task}: Q reached the cap of {scores.quality_cap:g}. Suspect its reference or its verifier."
    for task, caveat in sorted({(one.task, caveat) for one in scores.sessions for caveat in one.caveats}):
        yield f"{task}: {caveat}"
    scripts = {one.name for one in scores.entrants if one.scripted}  # Their solvers are bounded by work, not by time.
    if crowded := [one for one in scores.sessions if one.entrant not in scripts and _crowded(one)]:
        yield (
            f"{counted(len(crowded), 'session')} computed on a crowded host, which can cut a timed solver's results. "
            "Keep other work off the host."
        )
    for task, cause in scores.skipped.items():
        yield f"{task} was skipped: {cause}"
    yield from _rejudged(scores)


def conditions(scores: Scores) -> Iterator[str]:
    if scripts := [one.name for one in scores.entrants if one.scripted]:
        yield f"Scripts, not models: {', '.join(scripts)}."
    if trusted := [one.name for one in scores.entrants if one.trusted]:
        yield f"Trusted not to read hidden facts, since their code ran outside the sandbox: {', '.join(trusted)}."
    if again := [one.attempts for one in scores.sessions if one.attempts > 1]:
        yield f"{counted(len(again), 'session')} took more than one attempt ({max(again)} at most)."
    for client, policy in dict.fromkeys((one.client, one.policy) for one in scores.entrants):
        costs = [one.client_cost_usd for one in scores.entrants if one.client == client]
        cost = None if None in costs else sum(filter(None, costs))
        spent = "" if client == "offline" else f", costing {'an unknown sum' if cost is None else dollars(cost)}"
        yield f"Client: {client}, under the {policy} policy{spent}."
    if arms := sorted({one.arm for one in scores.entrants} - {"ask"}):
        yield f"Arms other than ask: {', '.join(arms)}. Each arm is ranked by itself."
    if scores.sizes:
        yield f"Task size: {', '.join(scores.sizes)}."
    if scores.not_private:
        yield f"Not private, since their seed can be searched for: {', '.join(scores.not_private)}."
    yield f"Rates are percentages. Head: {scores.head}"


def _crowded(session: SessionScore) -> bool:
    return (session.crowding or 0) > CROWDED and (session.cpu_seconds or 0) > COMPUTED


def _rejudged(scores: Scores) -> Iterator[str]:
    rejudged = [one for one in scores.sessions if one.superseded]
    changed = [
        (one, old)
        for one in rejudged
        if ((old := one.superseded[0]).outcome, old.objective) != (one.outcome, one.objective)
    ]
    if rejudged:
        yield f"{counted(len(rejudged), 'session')} rejudged. The latest verdicts count, and {len(changed)} changed."
    for one, old in changed[:MAX_LISTED]:
        was, now = (f"{v.outcome}{'' if v.objective is None else f' at {v.objective:g}'}" for v in (old, one))
        yield f"  session {one.id} was {was} (verifier {old.verifier:.8}) and is {now} (verifier {one.verifier:.8})"
