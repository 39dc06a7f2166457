"""Make the pictures of docs/dashboards.md, and check that HParams sorts by each swept key.

Run: python -m experiments.dashboard_screenshots SWEEP, on the sweep that the page begins with.
"""

import io
import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from cemt.training.run_info import RunInfo

DOCS = Path(__file__).parents[1] / "docs"
_DRAWING_MS = 6000


@contextmanager
def tensorboard(folder: Path, runs: int) -> Iterator[str]:
    """Its address, once it has loaded all runs."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--logdir", folder.name, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([sys.executable, "-m", "tensorboard.main", *options], cwd=folder.parent) as server:
        try:
            for _ in range(120):
                time.sleep(0.5)
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/data/runs") as names:
                    if len(json.load(names)) == runs:
                        break
            else:
                raise SystemExit(f"TensorBoard did not load {runs} runs")
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def save(page: Page, name: str, height: int) -> None:
    page.wait_for_timeout(_DRAWING_MS)
    shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    shot.crop((0, 0, shot.width, height)).quantize(256).save(DOCS / name, optimize=True)


def sorted_rows(page: Page, column: str, direction: str) -> list[str]:
    """Sort the table as a user does, and read its trial names."""
    for label, choice in (("Sort by", column), ("Direction", direction)):
        menu = page.locator(f"paper-dropdown-menu[label='{label}']")
        menu.click()
        menu.get_by_role("option", name=choice, exact=True).click()
        page.wait_for_timeout(1500)
    cells = page.locator("tf-hparams-table-view vaadin-grid-cell-content:visible").filter(has_text="=").all()
    placed = [(box["y"], cell.inner_text().strip()) for cell in cells if (box := cell.bounding_box())]
    return [name for _, name in sorted(placed)]


def main(sweep: Path) -> None:
    records = {path.parent.name: RunInfo.read(path.parent) for path in sweep.glob("*/run.json")}
    swept = {f"{number}/{record.name}": record.swept for number, record in records.items()}
    with tensorboard(sweep, len(swept)) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.goto(f"{address}#hparams")
        for key in records["0"].swept:
            values = [swept[name][key] for name in sorted_rows(page, key, "Descending")]
            if len(values) != len(swept) or values != sorted(values, reverse=True):
                raise SystemExit(f"HParams does not sort by {key}: {values}")
            print(f"sorted by {key}: {values}")
        sorted_rows(page, "sentence dev IROC", "Descending")
        save(page, "dashboard-hparams.png", 640)
        shown = "runFilter=mlp.*seed%3D0&tagFilter=curves/word/dev_nce"
        page.goto(f"{address}?forceSVG=true&smoothing=0&{shown}#timeseries")  # WebGL draws nothing without a screen
        page.get_by_text("Ignore outliers in chart scaling").click()
        save(page, "dashboard-curves.png", 625)
        page.goto(f"{address}#pr_curves&regexInput=all,seed%3D0")
        save(page, "dashboard-pr.png", 550)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
