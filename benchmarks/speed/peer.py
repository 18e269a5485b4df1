"""Inspect AI's side of the workload: its own agent loop, in its fastest sandbox, which has no isolation."""

from inspect_ai import Task, agent, dataset, scorer, task, tool


@task
def workload(sessions: int) -> Task:
    samples = [
        dataset.Sample(f"Job {number}: work in the shell, and submit.", target="done") for number in range(sessions)
    ]
    loop = agent.react(tools=[tool.bash(timeout=120)])
    return Task(samples, solver=loop, scorer=scorer.includes(), sandbox="local")
