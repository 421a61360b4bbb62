#!/usr/bin/env python3
"""Runs tools/validate in a copy of the project with tiny sets. Takes a built warpline."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(sys.argv[1]).resolve())
SETS = ["patterns", "traces", "shapes", "held_out", "warm", "experiments"]

# Each kernel loads 4 sectors.
PATTERN = """float a[32];
kernel first<<<1, 32>>> { a[threadIdx.x] += 1; }
kernel second<<<1, 32>>> { a[threadIdx.x] += 1; }
"""
HEADER = (
    "input,kernel,gpu,l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum,"
    "gpc__cycles_elapsed.max\n"
)

# Stands in for a GPU: its counters are those of the table beside this script.
MEASURING_PROGRAM = """#!/bin/sh
[ "$3 $4" = "--measure --save" ] && cp "$(dirname "$0")/gpu.csv" "$5" || exit 2
exec "$(dirname "$0")/warpline" compare "$2" "$5" "$6" "$7"
"""


def table(first: str | None = "4,1000", second: str = "4,1000") -> str:
    """A row is sectors, then cycles: too few, so fewer still make the error grow."""
    rows = {"first": first, "second": second}
    return HEADER + "".join(
        f"tiny.pattern,{name},NVIDIA H100,{row}\n" for name, row in rows.items() if row
    )


def validate(root: Path, *arguments: str, program: str = PROGRAM) -> tuple[int, str]:
    command = [sys.executable, str(root / "tools/validation/main.py"), program]
    done = subprocess.run(
        [*command, *arguments], capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


class ValidateTest(unittest.TestCase):
    recorded: Path

    @classmethod
    def setUpClass(cls) -> None:
        root = cls.recorded = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, root)
        shutil.copytree(SOURCE / "tools/validation", root / "tools/validation")
        (root / "docs/images").mkdir(parents=True)
        shutil.copy(SOURCE / "docs/accuracy.md", root / "docs")
        for name in SETS:
            folder = root / "traces/validation" / name
            folder.mkdir(parents=True)
            (folder / "tiny.pattern").write_text(PATTERN)
            (folder.parent / f"h100-{name.replace('_', '-')}.csv").write_text(table())
        status, output = validate(root, "--write")
        assert status == 0, output

    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="a projéct "))
        self.addCleanup(shutil.rmtree, self.root)
        shutil.copytree(self.recorded, self.root, dirs_exist_ok=True)
        self.data = self.root / "traces/validation"
        self.record = self.data / "mean-errors.json"
        self.page = self.root / "docs/accuracy.md"

    def expect(
        self, status: int, words: str, *arguments: str, program: str = PROGRAM
    ) -> None:
        actual, output = validate(self.root, *arguments, program=program)
        self.assertIn(words, output)
        self.assertEqual(actual, status, output)

    def expect_of_table(self, name: str, text: str, status: int, words: str) -> None:
        (self.data / f"h100-{name}.csv").write_text(text)
        self.expect(status, words, "--set", name)

    def test_what_was_recorded_passes(self) -> None:
        self.expect(0, "No mean error has grown")

    def test_the_least_growth_of_a_mean_fails(self) -> None:
        record = json.loads(self.record.read_text())
        record["shapes"]["cycles"]["mean"] -= 0.0001
        self.record.write_text(json.dumps(record))
        self.expect(1, "shapes: cycles grew from", "--set", "shapes")

    def test_a_smaller_error_passes_and_asks_to_be_recorded(self) -> None:
        self.expect_of_table("shapes", table("4,1100"), 0, "Some have fallen")

    def test_an_inexact_count_fails_even_when_recording(self) -> None:
        words = "tiny: first has 4 global requests or sectors where the GPU counted 5"
        (self.data / "h100-shapes.csv").write_text(table("5,1000"))
        self.expect(1, words, "--write")
        self.expect(1, words, "--set", "shapes")

    def test_a_kernel_without_a_row_fails(self) -> None:
        self.expect_of_table("shapes", table(None), 1, "has no counters")

    def test_a_measure_that_loses_a_kernel_fails(self) -> None:
        self.expect_of_table("shapes", table("4,"), 1, "cycles covers 1 kernels")

    def test_only_the_first_kernel_of_a_warm_pattern_is_not_scored(self) -> None:
        self.expect_of_table("warm", table(first="9,1"), 0, "No mean error has grown")
        self.expect_of_table("warm", table(second="4,900"), 1, "cycles grew")

    def test_a_damaged_or_absent_record_is_an_error(self) -> None:
        self.record.write_text("[1]")
        self.expect(2, "mean-errors.json is damaged")
        self.record.unlink()
        self.expect(2, "mean-errors.json is absent")

    def test_an_input_that_cannot_be_simulated_is_an_error(self) -> None:
        (self.data / "shapes/tiny.pattern").unlink()
        self.expect(2, "tiny.pattern", "--set", "shapes")

    def test_writing_replaces_only_what_is_between_the_markers(self) -> None:
        page = self.page.read_text() + "A last line.\n"
        self.page.write_text(page.replace("| Cycles, % | 2 |", "| Stale |"))
        self.assertNotEqual(self.page.read_text(), page)
        self.expect(0, "wrote docs/accuracy.md", "--write")
        self.assertEqual(self.page.read_text(), page)

    def test_a_page_without_its_markers_is_refused(self) -> None:
        self.page.write_text("# Accuracy\n")
        self.expect(2, "needs the line <!-- begin tables", "--write")

    def test_the_page_links_a_plot_that_shows_every_set(self) -> None:
        image = "images/accuracy-cycles.svg"
        self.assertIn(f"({image})", self.page.read_text())
        plot = ElementTree.parse(self.page.parent / image)
        self.assertEqual(len(plot.findall("{*}path[@stroke]")), len(SETS))

    def test_measuring_saves_and_scores_each_set_of_patterns(self) -> None:
        (self.root / "warpline").symlink_to(PROGRAM)
        (self.root / "gpu.csv").write_text(table("4,1", "4,1").replace("H100", "A100"))
        program, saved = self.root / "measure", self.root / "new/tables"
        program.write_text(MEASURING_PROGRAM)
        program.chmod(0o755)
        words = "warm: a100 against NVIDIA A100"
        self.expect(0, words, "--measure", str(saved), program=str(program))
        self.assertEqual({path.stem for path in saved.iterdir()}, {*SETS} - {"traces"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
