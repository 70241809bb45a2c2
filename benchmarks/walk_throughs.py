"""Run the walk-throughs, and write what they print and draw back into docs/. It needs Chromium and Aleph.

A text block after a line `<!-- prints: N lines -->`, or `last N lines`, gets that much of what the commands above it
print. With `<!-- prints: sentences -->` it gets what `learn` prints before the logic.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from itertools import takewhile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
BLOCKS = re.compile(r"^(?:<!-- (\w+): ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The pictures that each walk-through leaves, beside its report.
PLOTS = {"pose": {"ethogram": "ethogram.png"}, "sports": {}, "ilp": {"curve": "curve/data_efficiency.png"}}


def save_named_logic(code: str) -> None:
    """A logic block that begins with `% NAME.lp` or `% NAME.pl` is a file that the reader is to save."""
    if name := re.match(r"% (\w+\.[lp]{2})\n", code):
        Path(name[1]).write_text(code, encoding="utf-8")


def excerpt(printed: str, extent: str) -> str:
    lines = printed.splitlines()
    if extent == "sentences":
        lines = [
            textwrap.fill(line, 110, subsequent_indent="    ")
            for line in takewhile(lambda line: not line.startswith(("assumes(", "* marks")), lines)
        ]
    elif extent.startswith("last"):
        lines = lines[-int(extent.split()[1]) :]
    else:
        lines = lines[: int(extent.split()[0])]
    return "\n".join(lines).strip("\n") + "\n"


def run_page(text: str) -> str:
    """Run a page's commands in the current folder, and return the page with their output."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""

    def run_block(block: re.Match[str]) -> str:
        nonlocal printed
        mark, extent, language, code = block.groups()
        if language == "prolog":
            save_named_logic(code)
        elif language == "sh":
            printed = subprocess.check_output(["sh", "-e", "-c", code], env=environment, text=True)
        elif mark == "prints":
            return f"<!-- prints: {extent} -->\n```text\n{excerpt(printed, extent)}```"
        return block[0]

    return BLOCKS.sub(run_block, text)


def photograph(report: Path, zoom: str) -> Path:
    picture = report.with_suffix(".png")
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=program, args=quiet).new_page()
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(report.resolve().as_uri())
        page.wait_for_selector("body.ready")
        page.get_by_label("Zoom").select_option(label=zoom)
        page.screenshot(path=picture)
    return picture


def main(names: list[str]) -> None:
    for name in names:
        page = DOCS / f"walk-through-{name}.md"
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("examples").symlink_to(ROOT / "examples")
            page.write_text(run_page(page.read_text(encoding="utf-8")), encoding="utf-8")
            report = photograph(Path("report.html"), zoom="4×" if name == "pose" else "1×")
            for title, picture in {"report": report, **PLOTS[name]}.items():
                # A palette makes the file a third of the size.
                small = Image.open(picture).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
                small.save(DOCS / "pictures" / f"{name}-{title}.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PLOTS))
