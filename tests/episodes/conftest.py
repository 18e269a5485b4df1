import pytest

from sandboxes.spec import Spec
from scenarios.load import load_task
from verifiers.judge import Judge


@pytest.fixture
async def judge(local):
    """Judges the same plan, or a dict of plans, for the task in a folder."""

    async def judged(folder, plans, seconds=60, **options):
        task = load_task(str(folder), "demo")
        plans = plans if isinstance(plans, dict) else dict.fromkeys(task.cases, plans)
        encoded = {case: plan.encode() if isinstance(plan, str) else plan for case, plan in plans.items()}
        return await Judge(local.jail, Spec("test"), seconds).judge(task.verifier, encoded, **options)

    return judged
