"""What the benchmark's own runner tells an agent about a task, and its brief and its client do not."""

from collections.abc import Collection, Iterator

from verifiers.verifier import Verifier

GROCERY = (
    "There are 18 rounds: six batches of confirmed orders on each of the delivery days GD01, GD02 and GD03. A round's "
    "order file holds only the orders of its own batch, which are released on a fixed schedule whatever you commit. "
    "A round's plan is a JSON object with the keys `service_day_id`, `dispatch_round` and `routes`."
)
BIKES = "There are eight rounds of an hour each. The state gives the round, the actual inventory, and the path of {}"
WINDOW = "this round's data. Later data opens only as you commit."
HISTORY = (
    "the rentals and returns in the hours already past. Those of the present hour and of later ones cannot be read, "
    "so build your own planning scenarios from the history, by the business rules."
)
COMMITS = (
    "Put no epoch in a plan, since it is recorded under the round that is open. A commit tells you nothing of the "
    "plan's validity or cost: all rounds are judged together at the end. Earlier rounds' files stay readable."
)
REVIEW = (
    "The source code of your solver is reviewed as part of the check, as it stands at each commit. Keep it, with any "
    "modules of your own that it needs, under /workspace. Say in your last message which command made your plans."
)


def instructions(verifier: Verifier, mounts: Collection[str]) -> str:
    return "\n\n".join(_paragraphs(verifier, mounts))


def _paragraphs(verifier: Verifier, mounts: Collection[str]) -> Iterator[str]:
    for folder in sorted({"/".join(path.split("/")[:3]) for path in mounts}):
        yield f"More of the client's data is in {folder}/, which is read-only."
    if verifier.type == "rolling":
        if f"{verifier.entry}/_grocery_rolling.py" in verifier.files:
            yield f"{GROCERY} Each round's files appear under /data_readonly/grocery_window/."
        else:
            online = f"{verifier.entry}/_suite_rolling.py" in verifier.files
            bikes = BIKES.format(HISTORY if online else WINDOW)
            yield f"{bikes} Each round's files appear under /data_readonly/sharedbike_window/."
        yield COMMITS
    if verifier.reviewed:
        yield REVIEW
