"""The signs by which code and output are recognised. docs/analyses.md gives them in words."""

import re
from typing import Literal

Purpose = Literal["solver", "check"]

MAX_READ = 256 << 10
SOURCE = re.compile(r"\.(py|sh|bash|c|cc|cpp|rs|go|jl|js|java|r|mzn|mod|lp|mps)\Z", re.IGNORECASE)
ROUND_PLAN = re.compile(r"(^/output/|plan|decision|solution)[^/]{0,30}\.json\Z")

_COMMENT = re.compile(r"(?m)^[ \t]*(#|//).*$")
_MODEL = re.compile(
    r"\b(CpModel|RoutingModel|ConcreteModel|AbstractModel|LpProblem|Model|ModelBuilder|Problem|ProblemData|linprog"
    r"|milp|minimize|linear_sum_assignment|differential_evolution|dual_annealing|SimpleMinCostFlow|KnapsackSolver"
    r"|min_cost_flow)\(|\.(NumVar|IntVar|BoolVar|add_?[vV]ar\w{0,9}|addBinary|addCol|passModel|readModel)\("
    r"|\bpyvrp\.solve\(|\bsolve\(\w|(?i:^subject to\b|^solve (minimize|maximize|satisfy)\b)",
    re.MULTILINE,
)
_SEARCH = re.compile(
    r"\b(def|void|int|double|auto|fn|func|function) \w{0,30}(solve|greedy|anneal|search|opt\b|optimi[sz]e|heuristic"
    r"|construct|improve|first_fit|best_fit|savings|insertion|dispatch|decide|repair)\w{0,30} ?\("
    r"|[<>]=? ?best|\bbest\w{0,20} ?[<>]",
    re.IGNORECASE,
)
_HEURISTIC = re.compile(
    r"if [^\n:+]{1,80} \+ [^\n:<>]{1,60}[<>]"  # "Does it still fit?" is the heart of a greedy construction.
    r"|\.random\(\) ?[<>]|\.shuffle\(|permutations\(|heappop\("
    r"|def \w{0,20}(cost|objective|fitness|energy|penalty|neighbo|mutat|swap|schedul|assign|route)"
)
_EDITS_CODE = re.compile(r"""\.py["']""")
_WRITES = re.compile(r"json\.dump\(|\.write_text\(|\.write\(|\.to_json\(|ofstream|writeFile|fprintf\(|file=(?!sys)")
_PLAN = re.compile(r"[/\"']output\b|\b(plan|sol|decision)\w{0,20}(\{.{0,20}\})?\.json|output_path|commit_period")
_TESTS = re.compile(r"\bassert|violat|feasible|\bvalid|\bcheck|\bverif|\berrors?\b|\bok\b|\ball\(", re.IGNORECASE)
_SOLVER_NAME = re.compile(r"solve|heuristic|optimi[sz]|greedy|anneal|\ba?lns|\bmi?lp\b|\bmip\b|cp_?sat|policy|strategy")
_CHECK_NAME = re.compile(r"check|valid|verif|audit|^test")

_CRASH = re.compile(
    r"Traceback \(most recent|^\w{0,20}(Syntax|Indentation)Error|command not found|No such file or directory"
    r"|:\d{1,6}: (fatal )?error|Segmentation fault",
    re.MULTILINE,
)
_TROUBLE = r"(violations?|errors?|problems?|issues?|failures?|failed|infeasible|invalid|missing|overload\w{0,3}|bad)"
_NO_TROUBLE = re.compile(
    rf"\b(no|0|zero|without) (\w{{1,20}} )?{_TROUBLE}"
    rf"|{_TROUBLE}\W{{0,4}}((0|none|false)\b(?!\.\d)|\[\]|\{{\}}|set\(\))",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    rf"\b({_TROUBLE}|violat\w{{1,4}}|fail|false|exceed\w{{0,2}}|mismatch|not (ok|valid|feasible))\b", re.IGNORECASE
)
_PASS = re.compile(r"(checks?|validation|verification|verify)\W{1,3}(passed|ok)\b|v(?<!\wv)(erified|alidated)\b")
_DETACHED = re.compile(r"running (in (the )?background|with session ID)")
_STATUS = re.compile(
    r"<(\w{0,20}status|task_\w{1,9}|timestamp|exit_code)>[^<]{0,99}|</?[\w-]{1,30}>|^started\b.*"
    r"|^(Chunk ID|Wall time|Process (running|exited)|Original token count|Output:|==> ).*",
    re.MULTILINE,
)


def purpose(code: str, name: str = "") -> Purpose | None:
    """None for code that does anything else, such as looking at the data or trying an import."""
    code, name = _COMMENT.sub("", code[:MAX_READ]), name.lower()
    if not name and _EDITS_CODE.search(code) and _WRITES.search(code):  # It holds code, but does not run it.
        return None
    if _MODEL.search(code):
        return "solver"
    handles_plans = _PLAN.search(code)
    if _CHECK_NAME.search(name) and (handles_plans or "data" not in name) and _TESTS.search(code):
        return "check"
    if _SEARCH.search(code) or (handles_plans and _WRITES.search(code)):
        return "solver"
    if handles_plans and _TESTS.search(code):
        return "check"
    named = _SOLVER_NAME.search(name) and re.search(r"\b(for|while|def)\b", code)
    return "solver" if named or _HEURISTIC.search(code) else None


def crashed(output: str) -> bool:
    return bool(_CRASH.search(output))


def finds_fault(output: str) -> bool:
    return crashed(output) or bool(_FAILURE.search(_NO_TROUBLE.sub("", output)))


def reports_check(output: str) -> bool:
    """A solver that checks its plan says so last."""
    return bool(_PASS.search(output[-1000:].lower()))


def detached(output: str) -> bool:
    """Whether a CLI agent's tool says that it left the command running."""
    return bool(_DETACHED.search(output[:500]))


def has_news(output: str) -> bool:
    """Whether a look at a background job shows anything but process ids and the tool's own status lines."""
    return bool(re.search(r"[^\W\d]", _STATUS.sub("", output)))
