"""Sessions and steps as lines for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from replays.scoring.scores import SessionScore
from replays.terminal import counted, dollars, percent, safe, table
from replays.views.replay.cards import Block, blocks, figure, title
from replays.views.replay.steps import Step, Steps

COLOURS = {"question": "magenta", "notice": "magenta", "command": "cyan", "model": "blue", "verdict": "green"}
OUTCOMES = {"feasible": "green", "infeasible": "red", "not_submitted": "red", "error": "yellow", "unfinished": "yellow"}
DIFF = {"+": "green", "-": "red", "@": "cyan", "(": "dim"}
GUTTER = "  │ "  # Before each line of quoted text, so that none can pass for a step.


def one_line(text: str) -> str:
    return safe(text).replace("\n", "\\n").replace("\t", " ")


def listing(sessions: Sequence[SessionScore]) -> Table:
    grid = table("Session", "Entrant", "Task", "Outcome", "Repeat", "Q", "Questions", "Calls", "Cost", left=4)
    for one in sessions:
        counts = (str(one.repeat), percent(one.quality), str(one.questions), str(one.model_calls))
        outcome = Text(one.outcome, OUTCOMES[one.outcome])
        grid.add_row(*map(one_line, (one.id, one.entrant, one.task)), outcome, *counts, dollars(one.cost_usd))
    return grid


def heading(score: SessionScore, steps: Steps) -> Text:
    who = one_line(f"Session {score.id}: {score.entrant} on {score.task}, repeat {score.repeat}")
    facts = [
        "" if score.objective is None else f" at {figure(score.objective)}",
        "" if score.quality is None else f", Q {percent(score.quality)}%",
        f" · {counted(len(steps), 'step')}" if steps else " · not started",
    ]
    return Text.assemble((who, "bold"), " · ", (score.outcome, OUTCOMES[score.outcome]), *facts)


def headline(step: Step, steps: Steps, timed: bool = True) -> Text:
    minutes, seconds = divmod(max(0, step.first.at - steps[0].first.at) // 1000, 60)
    when = f"{minutes // 60}:{minutes % 60:02}:{seconds:02} " if timed else ""
    kind = (f"{step.kind:<10} ", f"bold {'red' if step.failed else COLOURS.get(step.kind, '')}")
    return Text.assemble((f"{step.number:>3} {when}{step.stage or '':2} ", "dim"), kind, one_line(title(step)))


def details(step: Step, wire: bool = False) -> Iterator[Text]:
    for block in blocks(step, wire):
        yield from _lines(block)
    yield Text(f"  seq: {', '.join(map(str, step.seqs))}", "dim")


def show(console: Console, lines: Sequence[Text]) -> None:
    if console.is_terminal:
        console.print(Text("\n").join(lines), soft_wrap=True)
    else:  # Laying out text that has no colour takes most of the time, and changes nothing.
        console.file.writelines(f"{line.plain}\n" for line in lines)


def _lines(block: Block) -> Iterator[Text]:
    label, style = one_line(block.label), {"bad": "red", "note": "dim"}.get(block.style, "")
    if style and "\n" not in block.text:
        yield Text(f"  {label}: {one_line(block.text)}", style)
        return
    yield Text(f"  {label}", "bold")
    text = safe(block.text.replace("\r\n", "\n")).removesuffix("\n")
    for line in text.split("\n") if text else ():
        yield Text.assemble((GUTTER, "dim"), (line, DIFF.get(line[:1], "") if block.style == "diff" else style))
