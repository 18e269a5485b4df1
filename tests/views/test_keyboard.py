"""The report of 20 entrants, from a file, in two browsers and at two widths, with no mouse.

Screenshots are left in pytest's temporary folder.
"""

import shutil
import time

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.synthetic_log import made_up_run, write_log
from tests.support import Arena
from tests.views.firefox import firefox

BEYOND_THE_EDGE = """[...document.querySelectorAll(%r)]
    .filter((one) => one.checkVisibility() && one.getBoundingClientRect().right > innerWidth + 1).length"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twenty")
    Arena(folder)("report", write_log(folder / "run.db", made_up_run(3, 20, 1, 40)), "--out", "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def tab(request, tmp_path_factory):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not on PATH")
    if request.param == "chromium":
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program).new_page()
    else:
        with firefox(program, tmp_path_factory.mktemp("profile")) as opened:
            yield opened


def until(tab, condition):
    deadline = time.monotonic() + 30
    while not tab.evaluate(f"Boolean({condition})"):
        assert time.monotonic() < deadline, condition
        time.sleep(0.05)


def says(tab, name, text):
    until(tab, f"document.getElementById({name!r}).innerText.includes({text!r})")


def tab_to(tab, selector, key="Tab"):
    for _ in range(40):
        tab.keyboard.press(key)
        if tab.evaluate(f"document.activeElement.matches({selector!r})"):
            return
    pytest.fail(f"the keyboard does not reach {selector}")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_a_reader_finds_and_replays_a_session(tab, report, width, tmp_path):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto("about:blank")
    tab.goto(report.as_uri())
    says(tab, "found", "60 of 60 sessions")
    tab.screenshot(path=tmp_path / "top.png")
    assert tab.evaluate(BEYOND_THE_EDGE % "#table-leaderboard td, svg, .card, #filters *") == 0
    assert tab.evaluate("document.querySelectorAll('a.square:not([aria-label*=made-up])').length") == 0

    tab_to(tab, ".lede a[href$='=infeasible']")
    count = int(tab.evaluate("document.activeElement.textContent").split()[0])
    tab.keyboard.press("Enter")
    says(tab, "found", f"{count} of 60 sessions")
    tab_to(tab, "[name=text]", "Shift+Tab")
    for letter in "breaks the rule on lots":
        tab.keyboard.press(letter)
    until(tab, f"parseInt(document.getElementById('found').innerText) < {count}")
    tab.screenshot(path=tmp_path / "list.png")

    tab_to(tab, "#list a")
    tab.keyboard.press("Enter")
    says(tab, "step", "breaks the rule on lots")
    tab.keyboard.press("g")
    tab_to(tab, "#forward", "Shift+Tab")
    for step in 2, 3, 4:
        tab.keyboard.press("Enter")
        says(tab, "position", f"Step {step} of")
    tab.screenshot(path=tmp_path / "replay.png")
    tab_to(tab, "[data-tab=asked]", "Shift+Tab")
    tab.keyboard.press("Enter")
    says(tab, "asked", "What about")
    assert tab.evaluate(BEYOND_THE_EDGE % "dialog td, dialog button") == 0
    tab.screenshot(path=tmp_path / "questions.png")

    tab.keyboard.press("Escape")
    until(tab, "!document.querySelector('dialog').open && location.hash.includes('text=breaks')")
    assert tab.evaluate("document.activeElement.matches('#list a')")
    tab.evaluate("history.back()")  # Closing left no entry behind.
    until(tab, "location.hash === ''")
