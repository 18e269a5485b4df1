import base64
import json
import re
import shutil
import zlib

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.synthetic_log import made_up_run, write_log
from replays import events as e
from replays.state.experiment import open_experiment
from replays.views.report import packing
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
    tab.on("request", lambda request: request.url.split("#")[0] in opened or trouble.append(request.url))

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
    tab.get_by_role("tab", name="Disclosures").click()
    fates = tab.locator("#disclosures td:last-child")
    expect(fates).to_have_text(["told, step 8amended, step 19", "never disclosed", re.compile(r"withheld \(cap\)")])
    expect(tab.locator("#disclosures tbody tr").first).to_contain_text("Now 40 kg.")
    tab.get_by_role("link", name="told, step 8").click()
    expect(tab.locator("#step")).to_contain_text(f"How heavy? {MARKUP}")

    tab.keyboard.press("Escape")
    tab.locator("#grid a.unfinished").click()
    expect(tab.locator("#position")).to_have_text("This session never started.")
    tab.go_back()
    expect(tab.locator("dialog")).to_be_hidden()


def test_the_page_says_what_a_reader_must_know(visit, report):
    tab = visit(report)
    for statement in "holds the tasks' hidden facts", "1 in error and 0 unfinished", f"model-labelled by {MARKUP}":
        expect(tab.locator("main")).to_contain_text(statement)
    expect(tab.locator("#leaderboard tbody tr").first).to_contain_text(re.compile("__proto__.*50.00.*1 unscored", re.S))
    for chart in "How sure", "Where the score", "Alpha", "Cost frontier", "by stage", "Causes", "Kinds of", "funnel":
        expect(tab.locator("figure", has=tab.get_by_role("heading", name=chart)).first.locator("svg")).to_be_visible()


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
    tab.get_by_role("link", name="crate 1 is too heavy").click()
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
    with open_experiment([story.write_log(tmp_path / "run.db", sessions)]) as experiment:
        assert "All 20 pass" in "".join(page(experiment))


def test_only_the_longest_texts_are_cut_and_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "PAGE_TEXT", 5000)
    short, long = "s" * 1000, "first" + "x" * 50_000 + "last"
    log = session_log(tmp_path / "run.db", start(), e.CommandStarted(short), finished(long))
    with open_experiment([log]) as experiment:
        [packed] = re.findall('id="session-1">(.*?)<', "".join(page(experiment)))
    command, output, _ = json.loads(zlib.decompress(base64.b64decode(packed)))["steps"][1]["blocks"]
    assert command[1] == short
    assert re.fullmatch("firstx+\n.*characters left out.*\nx+last", output[1])
    assert 3000 < len(output[1]) < 4000
