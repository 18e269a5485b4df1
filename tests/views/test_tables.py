import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from replays.settings import Entrant
from replays.terminal import dollars
from tests.analysis.story import deliver, write_log
from tests.analysis.test_statistics import PRICED
from tests.views.logs import FORMULA

NAME = r"[a]_50% | $x$ & {y} \z #~^ <b> é"
RESULTS = {"no-ask": "weight", "ask": 25, "told": 20}


@pytest.fixture
def arms(tmp_path):
    entrants = [Entrant(name=f"{NAME} [{arm}]", agent="shell", model=PRICED, arm=arm) for arm in RESULTS]
    sessions = [(one.name, task, deliver(RESULTS[one.arm])) for one in entrants for task in "abc"]
    return write_log(tmp_path / "arms.db", sessions, entrants=entrants)


def test_markdown_has_a_leaderboard_for_each_arm_and_a_row_for_each_model(arena, arms):
    text = arena("score", arms, "--format", "markdown").stdout
    assert [f"Leaderboard, in the {arm} arm" in text for arm in RESULTS] == [True] * 3
    name, *figures = [line for line in text.splitlines() if line.startswith("|")][-1].strip("| ").split(" | ")
    assert name == r"[a]\_50% \| \$x\$ \& {y} \\z #\~^ \<b\> é"
    assert [figure.split()[0] for figure in figures] == ["0.00", "80.00", "100.00", "80.00", "20.00"]


def test_csv_keeps_figures_whole_and_text_as_text(arena, log):
    result = arena("score", log, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["Entrant"], row["DAQ"], row["DAQ low"], row["Unscored"]) for row in rows] == [
        ("__proto__", "0.5", "", "1"),
        (f"'{FORMULA}", "0.0", "", "1"),
    ]
    assert "unscored" in result.stderr


def test_a_chart_stands_alone(arena, log, tmp_path):
    arena("report", log, "--figures", "out")
    for path in (tmp_path / "out").glob("*.svg"):
        assert ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
        assert "var(" not in path.read_text()
    assert "__proto__" in (tmp_path / "out/alpha.svg").read_text()  # Its key.
    assert (tmp_path / "out/daq.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles(arena, arms, tmp_path):
    arena("report", arms, "--figures", "out")
    (tmp_path / "out/score.tex").write_text(arena("score", arms, "--format", "latex").stdout)
    body = [rf"\input{{{path.name}}}\clearpage" for path in sorted((tmp_path / "out").glob("*.tex"))]
    body += [rf"\includegraphics{{{path.name}}}\par" for path in sorted((tmp_path / "out").glob("*.pdf"))]
    lines = [r"\documentclass{article}\usepackage{graphicx}\begin{document}", *body, r"\end{document}"]
    (tmp_path / "out/paper.tex").write_text("\n".join(lines))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path / "out", capture_output=True)
    assert done.returncode == 0, done.stdout[-3000:]


def test_no_cost_looks_like_none():
    assert list(map(dollars, (0, 0.005, 0.00004, 0.25, 1234.5))) == [
        "$0.00",
        "$0.0050",
        "$0.000040",
        "$0.25",
        "$1,234.50",
    ]
