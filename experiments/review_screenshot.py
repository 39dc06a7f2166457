"""Make docs/review.png from the bundled sample's test split: python -m experiments.review_screenshot runs/demo"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import cemt
from cemt.data.splits import SAMPLE
from cemt.reports.page import write_report

PICTURE = Path(__file__).parents[1] / "docs" / "review.png"


def main(model: str) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "review.html"
        segments = cemt.read(SAMPLE / "test.jsonl.gz")
        write_report(cemt.load(model), segments, path, title="English to German, t5-small", confidence=0.7)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1360, "height": 960}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        shot = page.screenshot()
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
