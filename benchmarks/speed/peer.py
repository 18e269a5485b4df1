"""Inspect AI's side of the workload: its own agent loop, in its fastest sandbox, which has no isolation."""

import inspect_ai
from inspect_ai import agent, dataset, scorer, tool


@inspect_ai.task
def workload(sessions: int) -> inspect_ai.Task:
    samples = [
        dataset.Sample(f"Job {number}: work in the shell, and submit.", target="done") for number in range(sessions)
    ]
    loop = agent.react(tools=[tool.bash(timeout=120)])
    return inspect_ai.Task(samples, solver=loop, scorer=scorer.includes(), sandbox="local")
