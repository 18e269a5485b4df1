"""The signs by which code and output are recognised. docs/analyses.md defines the stages that they mark."""

import re
from typing import Literal

Purpose = Literal["solver", "check"]
SelfCheck = Literal["asserts", "prints"]

ENOUGH_TRAITS = 3
MAX_READ = 256 << 10
SOURCE = re.compile(r"\.(py|sh|bash|c|cc|cpp|rs|go|jl|js|java|r|mzn|mod|lp|mps)\Z", re.IGNORECASE)
ROUND_PLAN = re.compile(r"(^/output/|plan|decision|solution)[^/]{0,30}\.json\Z")

_COMMENT = re.compile(r"\n[ \t]*(#(?!include)|//).*")
_MODEL = re.compile(
    r"\b(CpModel|RoutingModel|ConcreteModel|AbstractModel|LpProblem|Model|ModelBuilder|Problem|ProblemData|linprog|milp"
    r"|minimize\w{0,9}|linear_sum_assignment|differential_evolution|dual_annealing|basinhopping|SimpleMinCostFlow"
    r"|KnapsackSolver|min_cost_flow|solve|Solve)\(|\.(NumVar|IntVar|BoolVar|add_?[vV]ar\w{0,9}|addBinary|addCol"
    r"|passModel|readModel|optimize)\(|(?i:^subject to\b|^solve (minimize|maximize|satisfy)\b)",
    re.MULTILINE,
)
_SEARCH = re.compile(
    r"\b(def|void|int|double|auto|fn|func|function) \w{0,30}(solve|greedy|anneal|search|opt\b|optimi[sz]e|heuristic"
    r"|construct|improve|first_fit|best_fit|savings|insertion|dispatch|decide|repair)\w{0,30} ?\("
    r"|[<>]=? ?best|\bbest\w{0,20} ?[<>]",
    re.IGNORECASE,
)
_STILL_FITS = re.compile(r"(if|while) [^\n:+]{1,80} \+ [^\n:<>]{1,60}[<>]")  # The heart of a greedy construction.
# Nobody compiles code just to look at data.
_HOT_LOOP = re.compile(r"(#include ?<|@(numba\.|nb\.)?n?jit\b)(?s:.{0,5000}?)\b(for|while)\b")
_COMPARES = re.compile(r"[\w)\]] ?[<>]=? ?[\w(]")
# Code that looks at data often has one or two of these, and a heuristic seldom has fewer than three.
_TRAITS = (
    _COMPARES,
    re.compile(r"\bdef \w"),
    re.compile(r"\bwhile\b|\bfor \w{1,20} in range\("),
    re.compile(r"random|\brng\b"),
    re.compile(r"permutations|combinations|product\(|heapq|cache\b"),
    re.compile(r"best|optim|incumbent|objective|fitness|penalty|neighbo"),
    re.compile(r"\.(pop|remove|insert)\("),
)
_SUMMARISES = re.compile(r"\.(describe|value_counts)\(|\bcrosstab\(")
_NAMES_CODE = re.compile(r"""\.py["']""")
_WRITES = re.compile(r"json\.dump\(|\.write_text\(|\.write\(|\.to_json\(|ofstream|writeFile|fprintf\(|file=(?!sys)")
_PLAN = re.compile(r"[/\"']output\b|\b(plan|sol|decision)\w{0,20}(\{.{0,20}\})?\.json|output_path|commit_period")
_TESTS = re.compile(r"\bassert|violat|feasible|\bvalid|\bcheck|\bverif|\berrors?\b|\bok\b|\ball\(|[!=]=", re.I)
_SOLVER_NAME = re.compile(r"solve|heuristic|optimi[sz]|greedy|anneal|\ba?lns|\bmi?lp\b|\bmip\b|cp_?sat|policy|strategy")
_CHECK_NAME = re.compile(r"check|valid|verif|audit|^test")

# One assertion with no inequality is more often about the data, or the solver's status, than about the plan.
_ASSERTS = re.compile(r"assert\b([^\n;#]{0,300}[<>]|(?s:.{0,2000}?)\bassert\b)")
_PRINTS_CHECK = re.compile(
    r"""def _?(check|verif|validat|audit)\w{0,30}\(|print\([^\n]{0,200}["' ](?i:check|viol|verif)"""
)
# What the shell or a small tool beside the agent's code says when it fails.
_BYSTANDER = re.compile(
    r"^(/\S{1,40}/)?(cat|ls|head|tail|grep|sed|awk|cut|wc|rm|cp|mv|mkdir|diff|find|du|sort|kill|pkill|which): .*"
    r"|^.{0,40}: (?!\S*(python|g\+\+|gcc))[\w-]{1,30}: command not found$",
    re.MULTILINE,
)
_CRASH = re.compile(
    r"Traceback \(most recent|^\w{0,20}(Syntax|Indentation)Error|command not found|No such file or directory"
    r"|:\d{1,6}: (fatal |runtime )?error|Segmentation fault|can't open file|Assertion .{1,200} failed",
    re.MULTILINE,
)
_RESULT = re.compile(r"\b(best|objective|incumbent|evals?|iter\w{0,6})\W{1,3}\d", re.IGNORECASE)
_TROUBLE = (
    r"(violations?|errors?|problems?|issues?|failures?|failed|infeasible|invalid|missing|over(load|weight)\w{0,3}|bad)"
)
_NO_TROUBLE = re.compile(
    rf"\b(no|0|zero|without) (\w{{1,20}} )?{_TROUBLE}"
    rf"|{_TROUBLE}\W{{0,4}}((0|none|false)\b(?!\.\d)|\[\]|\{{\}}|set\(\))",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    rf"\b({_TROUBLE}|violat\w{{1,4}}|fail|false|exceed\w{{0,2}}|mismatch|wrong"
    r"|too \w+|not (ok|valid|feasible))\b",
    re.IGNORECASE,
)
_PASS = re.compile(r"(checks?|validation|verification|verify)\W{1,3}(passed|ok)\b|v(?<!\wv)(erified|alidated)\b")
_DETACHED = re.compile(r"running (in (the )?background|with session ID)")
_STATUS = re.compile(
    r"<(\w{0,20}status|task_\w{1,9}|timestamp|exit_code)>[^<]{0,99}|</?[\w-]{1,30}>|^started\b.*"
    r"|^(Chunk ID|Wall time|Process (running|exited)|Original token count|Output:|==> ).*",
    re.MULTILINE,
)


def purpose(code: str, name: str = "") -> Purpose | None:
    """None for code that does anything else, such as looking at the data, trying an import or editing other code."""
    code, name = _COMMENT.sub("", f"\n{code}"), name.lower()
    if not name and _NAMES_CODE.search(code) and _WRITES.search(code):
        return None
    if _MODEL.search(code.replace("linalg.solve(", "")):
        return "solver"
    handles_plans, tests = _PLAN.search(code), _TESTS.search(code) or _COMPARES.search(code)
    if _CHECK_NAME.search(name) and tests:
        return "check" if handles_plans or "argv" in code else None
    if _SEARCH.search(code) or (_WRITES.search(code) and (handles_plans or "/input/state.json" in code)):
        return "solver"
    if handles_plans and tests:
        return "check"
    if _HOT_LOOP.search(code):
        return "solver"
    if _SUMMARISES.search(code):
        return None
    named = _SOLVER_NAME.search(name) and re.search(r"\b(for|while|def)\b", code)
    traits = sum(bool(trait.search(code)) for trait in _TRAITS)
    return "solver" if named or traits >= ENOUGH_TRAITS or _STILL_FITS.search(code) else None


def self_check(code: str) -> SelfCheck | None:
    """How code tests the plan that it handles, if it does."""
    code = _COMMENT.sub("", f"\n{code}")
    return "asserts" if _ASSERTS.search(code) else "prints" if _PRINTS_CHECK.search(code) else None


def without_bystanders(output: str) -> str:
    return _BYSTANDER.sub("", output) if ": " in output else output


def crashed(output: str) -> bool:
    return bool(_CRASH.search(output))


def gave_feedback(output: str) -> bool:
    """A crash is only a word on the code, unless it is a failed assertion or comes after a result."""
    crash = _CRASH.search(output)
    return not crash or "AssertionError" in output or bool(_RESULT.search(output, 0, crash.start()))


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
    return bool(re.search(r"[^\W\d]|\d\.\d", _STATUS.sub("", output)))
