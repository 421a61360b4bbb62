"""Executes the example notebook, and the Python of the docs."""

import contextlib
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).resolve().parents[2]


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, self.folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def test_the_notebook_runs_and_draws(self):
        notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
        nbformat.validate(notebook)
        nbclient.NotebookClient(notebook).execute()
        outputs = [
            output for cell in notebook.cells for output in cell.get("outputs", [])
        ]
        pages = "".join(
            output.get("data", {}).get("text/html", "") for output in outputs
        )
        for part in "<iframe", "<img", "<table":
            self.assertIn(part, pages)

    def test_the_manual_runs(self):
        blocks = re.findall(
            r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL
        )
        without_gpu = [block for block in blocks if "capture()" not in block]
        self.assertGreater(len(without_gpu), 3)
        with contextlib.redirect_stdout(None):
            exec("\n".join(without_gpu), {})  # noqa: S102


if __name__ == "__main__":
    unittest.main()
