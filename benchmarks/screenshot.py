"""Takes the README's picture of a report, and says how long the page took to open. It needs `chromium` on PATH.

arena run --agent consultant --agent greedy --agent silent --agent idle --concurrency 64 --log runs/picture.db
arena report runs/picture.db --out report.html
python -m benchmarks.screenshot report.html docs/report.png
"""

import shutil
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

TIMES = """() => ({
    "first paint": performance.getEntriesByName("first-contentful-paint")[0].startTime,
    "loaded": performance.getEntriesByType("navigation")[0].domComplete,
})"""
OPEN_LAST_SESSION = """async () => {
    const start = performance.now();
    [...document.querySelectorAll("#grid a")].at(-1).click();
    while (!document.querySelector("dialog").open) await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


@click.command(help=__doc__)
@click.argument("report", type=click.Path(exists=True, path_type=Path))
@click.argument("picture", type=click.Path(path_type=Path))
@click.option("--height", default=1180, help="Of the window, in pixels.")
@click.option("--dark", is_flag=True)
def main(report: Path, picture: Path, height: int, dark: bool) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        window = {"width": 1200, "height": height}
        page = browser.new_page(viewport=window, device_scale_factor=1.5, color_scheme="dark" if dark else "light")
        page.goto(report.resolve().as_uri())
        page.screenshot(path=picture)
        for name, milliseconds in (page.evaluate(TIMES) | {"a session": page.evaluate(OPEN_LAST_SESSION)}).items():
            print(f"{name}: {milliseconds / 1000:.2f} s")


if __name__ == "__main__":
    main()
