"""The study of docs/studies.md in Python draws the figure on that page."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
FIGURE = DOCS / "images" / "l2-size.svg"
SKIPPED = 77


class Study(unittest.TestCase):
    def test_draws_the_figure(self):
        (code,) = re.findall(
            r"```python\n(.*?)```", (DOCS / "studies.md").read_text(), re.DOTALL
        )
        with tempfile.TemporaryDirectory() as folder:
            printed = subprocess.check_output(
                [sys.executable, "-c", code], cwd=folder, text=True
            )
            drawn = Path(folder, FIGURE.name).read_text()
        if os.environ.get("WARPLINE_REGENERATE"):
            FIGURE.write_text(drawn)
        self.assertIn("geometric mean", printed)
        self.assertEqual(drawn, FIGURE.read_text())


if __name__ == "__main__":
    if not (shutil.which("nvcc") and shutil.which("nvdisasm")):
        sys.exit(SKIPPED)
    unittest.main()
