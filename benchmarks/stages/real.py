"""Checks stages, resolution and causes against a reader's labels on the logs of real runs.

python -m benchmarks.stages.real sheet LOGS SHEET              writes transcripts, a rubric and an empty labels.csv
python -m benchmarks.stages.real measure LOGS SHEET/labels.csv
"""

import csv
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import click

from arena.annotate.transcript import clipped
from replays import events as e
from replays.analysis.experiment import analyze_one
from replays.analysis.results import MILESTONES
from replays.state.attempt import counted
from replays.state.experiment import open_experiment
from replays.terminal import safe

COLUMNS = ("log", "session", "item", "of", "label")
TARGET = 0.9
MAX_OUTPUT = 3000  # Characters.
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def judged_sessions(folder):
    for path in sorted(folder.rglob("*.db")):
        with open_experiment([path]) as experiment:
            for state in experiment.state.sessions.values():
                if state.verdicts:
                    yield str(path.relative_to(folder).with_suffix("")), state, experiment


def answers(experiment, session):
    """What the rules say, by item and by the question or rule that it is of."""
    analysis = analyze_one(experiment, session)
    reached = {one.name: one for one in analysis.milestones}
    found = {}
    for name in MILESTONES[:-1]:
        one = reached.get(name)
        seen = one and not (one.implied and one.seq == getattr(reached.get("submitted"), "seq", None))
        found[name, ""] = str(max((seq for seq in analysis.commands if seen and seq <= one.seq), default="none"))
    for question in analysis.questions:
        found["stage", str(question.seq)] = question.stage
        found["resolved", str(question.seq)] = "yes" if question.resolved else "no"
    return found | {("cause", one.rule or "(none named)"): one.cause for one in analysis.violations}


def transcript(task, records):
    yield f"# {task.name}: a {task.type} task, with the cases {', '.join(task.references)}\n\n{task.brief}"
    yield "## Hidden rules and costs\n\n" + "\n".join(f"- {fact.text}" for fact in task.ledger.facts if fact.required)
    for record in records:
        match event := record.event:
            case e.CommandStarted():
                yield f"## Command {record.seq} ({event.tool})\n\n{event.command}"
            case e.CommandFinished():
                yield f"### Output, with exit status {event.exit_code}\n\n{clipped(event.output.text(), MAX_OUTPUT)}"
            case e.Answered(exchange):
                yield f"### Question {record.seq}\n\n{exchange.question}\n\nReply: {exchange.reply}"
            case e.FilesChanged():
                yield "### Files changed: " + ", ".join(f"{one.path} ({one.size} bytes)" for one in event.changed[:20])
            case e.FactAmended():
                yield f"### {event.notice}"
            case e.Committed():
                yield f"### Round {event.round} committed"
            case e.Judged(verdict):
                broken = {one.rule: one.message for case in verdict.cases for one in case.violations}
                yield "\n".join(
                    [f"## Verdict: {verdict.outcome}", *(f"- {rule}: {why}" for rule, why in broken.items())]
                )


def compared(logs, labels):
    """By item, where each label was given, the label, and the rules' answer."""
    with labels.open(newline="", encoding="utf-8-sig") as file:
        given = {tuple(row[name] for name in COLUMNS[:-1]): row["label"] for row in csv.DictReader(file)}
    found = defaultdict(list)
    for log, state, experiment in judged_sessions(logs):
        for (item, of), answer in answers(experiment, state.id).items():
            where = f"{log}, session {state.id}, {item} {of}".strip()
            if not (label := (given.get((log, state.id, item, of)) or "").strip()):
                raise click.ClickException(f"{labels} has no label for {where}")
            found[item].append((where, label.lower(), answer.lower()))
    if not found:
        raise click.ClickException(f"{logs} holds no log with a judged session")
    return found


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("logs", type=FOLDER)
@click.argument("out", type=click.Path(path_type=Path))
def sheet(logs, out):
    out.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("rubric.md"), out)
    rows = [COLUMNS]
    for log, state, experiment in judged_sessions(logs):
        parts = transcript(experiment.state.tasks[state.task], counted(experiment.records(state.id)))
        (out / f"{log.replace('/', '-')}.{state.id}.md").write_text(safe("\n\n".join(parts)), encoding="utf-8")
        rows += [(log, state.id, *key, "") for key in answers(experiment, state.id)]
    with (out / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    print(f"{out}: {len(rows) - 1} labels to give. Start with rubric.md.")


@main.command()
@click.argument("logs", type=FOLDER)
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def measure(logs, labels):
    shares = []
    for item, some in compared(logs, labels).items():
        wrong = [f"  {where}: labelled {label}, found {answer}" for where, label, answer in some if label != answer]
        shares.append(1 - len(wrong) / len(some))
        print(f"{item}: {len(some) - len(wrong)} of {len(some)} agree ({shares[-1]:.1%})", *wrong, sep="\n")
    sys.exit(min(shares) < TARGET)


if __name__ == "__main__":
    main()
