import base64
import json
import re
import shutil
import zlib
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.synthetic_log import made_up_run, write_log
from replays import events as e
from replays.analysis.experiment import analyze
from replays.scoring.scores import score
from replays.state.experiment import open_experiment
from replays.views.report import packing
from replays.views.report.content import full_content
from replays.views.report.page import page
from tests.analysis import story
from tests.support import BEST, HEAVY, Arena, deliver
from tests.views.logs import FORMULA, MARKUP, eventful_log, finished, session_log, start

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a report. In the end there must have been no error, no request, and no markup from the log."""
    tab, trouble, opened = browser.new_page(), [], set()
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on(
        "request",
        lambda request: (
            request.url.split("#")[0] in opened or request.url.startswith("data:") or trouble.append(request.url)
        ),
    )

    def open_report(path, address=""):
        opened.add(path.as_uri())
        tab.goto(path.as_uri() + address)
        return tab

    yield open_report
    assert (trouble, tab.evaluate("window.ran"), tab.locator("img").count()) == ([], None, 0)
    tab.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    Arena(folder)("report", eventful_log(folder / "run.db"), "--out", "report.html")
    return folder / "report.html"


def html(log):
    with open_experiment([log]) as experiment:
        scores, analysis = score(experiment.state, experiment.head), analyze(experiment)
        return "".join(page(full_content(scores, analysis), packing.packed(experiment, scores, analysis)))


def test_from_the_grid_through_a_session(visit, report):
    tab = visit(report)
    tab.locator("#grid a.infeasible").click()
    expect(tab.locator("#session-title")).to_have_text(f"{FORMULA} on task {MARKUP}")
    for number in range(1, 25):
        expect(tab.locator("#position")).to_have_text(f"Step {number} of 24")
        assert tab.locator("img").count() == 0
        tab.keyboard.press("ArrowRight")
    for key, number in ("g", 1), ("a", 8), ("Shift+F", 5), ("s", 11), ("d", 17), ("ArrowLeft", 16):
        tab.keyboard.press(key)
        expect(tab.locator("#position")).to_have_text(f"Step {number} of 24")
    tab.get_by_role("button", name="Forward").click()
    expect(tab.locator("#step .added").first).to_have_text("+print(1)")

    tab.get_by_role("tab", name="Findings").click()
    expect(tab.locator("#findings")).to_contain_text(["never disclosed"])
    expect(tab.locator("#findings")).to_contain_text("better than the one delivered")
    tab.get_by_role("tab", name="Questions").click()
    cells = [re.compile("How heavy"), "weight, colour", "colour (cap)", "weight", re.compile("配送")]
    expect(tab.locator("#asked td")).to_have_text(cells)
    tab.get_by_role("tab", name="Disclosures").click()
    fates = tab.locator("#disclosures td:last-child")
    expect(fates).to_have_text(["told, step 8amended, step 19", "never disclosed", re.compile(r"withheld \(cap\)")])
    expect(tab.locator("#disclosures tbody tr").first).to_contain_text("Now 40 kg.")
    tab.get_by_role("link", name="told, step 8").click()
    expect(tab.locator("#step")).to_contain_text(f"How heavy? {MARKUP}")

    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    tab.locator("#grid a.unfinished").click()
    expect(tab.locator("#position")).to_have_text("This session never started.")
    tab.go_back()
    expect(tab.locator("dialog")).to_be_hidden()


def test_the_page_says_what_a_reader_must_know(visit, report):
    tab = visit(report)
    for statement in "holds the tasks' hidden facts", "1 in error and 0 unfinished", f"{MARKUP} (model-labelled)":
        expect(tab.locator("main")).to_contain_text(statement)
    expect(tab.locator("#leaderboard tbody tr").first).to_contain_text(re.compile("__proto__.*50.00", re.S))
    for chart in "How sure", "Where the score", "Alpha", "Cost frontier", "by stage", "Causes", "Kinds of", "funnel":
        expect(tab.locator("figure", has=tab.get_by_role("heading", name=chart)).first.locator("svg")).to_be_visible()


def test_counts_and_filters_lead_to_their_sessions(visit, report):
    tab = visit(report)
    tab.locator("#table-broken-rules a").click()
    expect(tab.locator("#list a")).to_have_text(["Session 1"])
    for key, value, found in ("entrant", "__proto__", "24"), ("outcome", "error", "3"), ("missed", "weight", "2"):
        tab.get_by_role("button", name="Clear").click()
        expect(tab.locator("#found")).to_have_text("4 of 4 sessions.")
        tab.locator(f"[name={key}]").select_option(value)
        expect(tab.locator("#list a")).to_have_text([f"Session {number}" for number in found])
    for link in tab.locator("table a[href^='#find']").all():
        link.evaluate("link => link.click()")
        expect(tab.locator("#list a").first).to_be_visible()
        expect(tab.locator("#problem")).to_be_hidden()


def test_a_bad_link_says_so(visit, report):
    for address, where, words in (
        ("#session=9", "#problem", "no session “9”"),
        ("#find&task=nope", "#problem", "the task “nope”"),
        ("#nowhere", "#problem", "leads to nothing"),
        ("#session=2&step=99", "#position", "there is no step “99”"),
    ):
        expect(visit(report, address).locator(where)).to_contain_text(words)


def test_tables_and_charts_are_saved_whole(visit, report, arena, tmp_path):
    tab = visit(report)
    arena("report", report.with_name("run.db"), "--figures", "out")

    def saved(label):
        with tab.expect_download() as download:
            tab.get_by_label(label).click()
        return download.value.path().read_bytes()

    for suffix in "md", "tex", "csv":
        assert saved(f"Save Leaderboard as .{suffix}") == (tmp_path / f"out/leaderboard.{suffix}").read_bytes()
    svg = ElementTree.canonicalize(saved("Save Alpha curves as .svg"))
    assert svg == ElementTree.canonicalize(from_file=tmp_path / "out/alpha.svg")
    assert len(saved("Save Alpha curves as .png")) > 30_000  # A blank picture of this size would be far smaller.


def test_a_session_with_no_plan_says_why(visit, arena, tmp_path):
    log = story.write_log(
        tmp_path / "run.db", [("x", "a", [e.Submitted("time", {}), e.Judged(story.verdict(20, None))])]
    )
    arena("report", log, "--out", "report.html")
    why = visit(tmp_path / "report.html", "#session=1").locator("#session-why")
    expect(why).to_have_text("No plan was taken from /output/tue.json when the time limit was reached.")


def test_charts_follow_the_theme(visit, report):
    tab, inks = visit(report), []
    for scheme in "light", "dark":
        tab.emulate_media(color_scheme=scheme)
        label = tab.locator("svg text", has_text="__proto__").first
        inks.append(label.evaluate("label => getComputedStyle(label).fill"))
        expect(tab.locator("h1")).to_have_css("color", inks[-1])
    tab.locator("#theme").click()
    expect(tab.locator("h1")).to_have_css("color", inks[0])
    assert inks[0] != inks[1]


def test_real_runs_combine(visit, arena, task, tmp_path):
    for name, plan in ("best", BEST), ("heavy", HEAVY):
        arena(
            "run", task, "--agent-command", f"ask 'How heavy may a crate be?'; {deliver(plan)}", "--log", f"{name}.db"
        )
    arena("report", "best.db", "heavy.db", "--out", "both.html")
    tab = visit(tmp_path / "both.html", "#session=1:1&tab=disclosures")
    expect(tab.get_by_role("row", name="zebrawood")).to_contain_text("told, step")
    tab.get_by_role("button", name="Close").click()
    tab.locator("#table-broken-rules a").click()
    tab.get_by_role("link", name="Session 2:1", exact=True).click()
    tab.get_by_role("tab", name="Findings").click()
    expect(tab.locator("#findings")).to_contain_text("The agent was told, and broke the rule anyway.")


@pytest.mark.parametrize("statement", ["This log holds no sessions.", "1 unfinished"])
def test_empty_and_unfinished_logs(visit, arena, tmp_path, statement):
    log = session_log(tmp_path / "run.db", start()) if "unfinished" in statement else write_log(tmp_path / "run.db", [])
    arena("report", log, "--out", "report.html")
    expect(visit(tmp_path / "report.html").locator(".lede")).to_contain_text(statement)


def test_the_same_log_gives_the_same_bytes_anywhere(arena, tmp_path):
    log = write_log(tmp_path / "run.db", made_up_run(3, 3, 2, 12))
    copy = shutil.copy(log, tmp_path / "another name.db")
    for command in ("report",), ("export", "--format", "events"), ("export", "--format", "sessions"):
        first = arena(*command, log, "--out", "-", env={"PYTHONHASHSEED": "1"}).stdout
        assert arena(*command, copy, "--out", "-", env={"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"}).stdout == first
    for folder, source in ("a", log), ("b", copy):
        arena("export", source, "--format", "atif", "--out", folder, env={"TZ": f"XYZ+{ord(folder) % 9}"})
    assert (tmp_path / "a/1.json").read_bytes() == (tmp_path / "b/1.json").read_bytes()


def test_all_pass_is_shown_at_a_k_that_every_entrant_has(tmp_path):
    sessions = [(name, "a", story.deliver(20)) for name, repeats in (("x", 25), ("y", 24)) for _ in range(repeats)]
    assert "All 20 pass" in html(story.write_log(tmp_path / "run.db", sessions))


def test_only_the_longest_texts_are_cut_and_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "PAGE_TEXT", 5000)
    short, long = "s" * 1000, "first" + "x" * 50_000 + "last"
    log = session_log(tmp_path / "run.db", start(), e.CommandStarted(short), finished(long))
    [packed] = re.findall('id="session-1">(.*?)<', html(log))
    command, output, _ = json.loads(zlib.decompress(base64.b64decode(packed)))["steps"][1]["blocks"]
    assert command[1] == short
    assert re.fullmatch("firstx+\n.*characters left out.*\nx+last", output[1])
    assert 3000 < len(output[1]) < 4000


def test_a_page_is_the_same_when_its_sessions_are_shared_among_processes(tmp_path, monkeypatch):
    monkeypatch.setattr("replays.state.parallel.WORTH_SHARING", 0)
    log, made = write_log(tmp_path / "made-up.db", made_up_run(3, 2, 2, 12)), []
    for processes in 1, 2:
        with open_experiment([log]) as experiment:
            experiment.processes = processes
            scores, analysis = score(experiment.state, experiment.head), analyze(experiment)
            made.append((analysis, list(packing.packed(experiment, scores, analysis))))
    assert made[0] == made[1] and len(made[0][1]) == 3 + 12 + 1
