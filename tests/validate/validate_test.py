#!/usr/bin/env python3
"""Runs tools/validate in a copy of the project with tiny sets. Takes a built warpline."""

import json
import os
import shutil
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tiny_project import HEADER, PATTERN, SETS, TinyProjectTest, main, write

PASSED = "No mean error has grown"
HELD_OUT = ["held_out", "held_out_ladders", "held_out_models", "workloads"]
CUDA_TOOLS = ["nvcc", "nvdisasm"]

TENSOR_LOAD = """float a[64][32];
kernel load<<<1, 1>>> {
  __shared__ float tile[64][32];
  tensor_load(tile, a, 0, 0);
  tensor_wait();
}
"""

CHECKED_PROGRAM = """__global__ void first(int* a) { a[threadIdx.x] = 1; }
int main() {
  int* a;
  cudaMallocManaged(&a, 128);
  first<<<1, 32>>>(a);
  cudaDeviceSynchronize();
  return a[31] == EXPECTED ? 0 : 3;
}
"""


class RecordedProjectTest(TinyProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.record = self.root / "traces/validation/mean-errors.json"
        self.page = self.root / "docs/accuracy.md"
        self.readme = self.root / "README.md"
        self.expect(0, "wrote README.md", "--write")

    def expect_of_rows(
        self, name: str, rows: tuple[str | None, str], status: int, words: str
    ) -> str:
        self.set_rows(name, *rows)
        return self.expect(status, words, "--set", name)


class RecordTest(RecordedProjectTest):
    def test_what_was_recorded_passes(self) -> None:
        self.assertNotIn("have fallen", self.expect(0, PASSED))

    def test_the_least_growth_of_a_mean_fails(self) -> None:
        record = json.loads(self.record.read_text())
        record["shapes"]["cycles"]["mean"] -= 0.0001
        self.record.write_text(json.dumps(record))
        self.expect(1, "shapes: cycles grew from", "--set", "shapes")

    def test_a_smaller_error_passes_and_asks_to_be_recorded(self) -> None:
        self.expect_of_rows("shapes", ("4,1100", "4,1000"), 0, "have fallen")

    def test_an_inexact_count_fails_even_when_recording(self) -> None:
        words = "tiny: first has 4 global requests or sectors where the GPU counted 5"
        self.expect_of_rows("shapes", ("5,1000", "4,1000"), 1, words)
        self.expect(1, words, "--write")

    def test_a_kernel_without_a_row_fails(self) -> None:
        self.expect_of_rows("shapes", (None, "4,1000"), 1, "has no counters")

    def test_a_measure_that_loses_a_kernel_fails(self) -> None:
        self.expect_of_rows("shapes", ("4,", "4,1000"), 1, "cycles covers 1 kernels")

    def test_a_recorded_set_that_loses_its_table_fails(self) -> None:
        self.table_of("ladders").unlink()
        self.expect(1, "cycles covers 0 kernels", "--set", "ladders")

    def test_only_the_first_kernel_of_a_warm_pattern_is_not_scored(self) -> None:
        self.expect_of_rows("warm", ("9,1", "4,1000"), 0, PASSED)
        self.expect_of_rows("warm", ("4,1000", "4,900"), 1, "cycles grew")

    def test_a_whole_model_has_the_error_of_its_summed_cycles(self) -> None:
        # With rows of equal cycles, that is the mean of the two errors.
        layer = json.loads(self.record.read_text())["layer"]
        self.assertAlmostEqual(
            layer["total_cycles"]["mean"], layer["cycles"]["mean"], 3
        )
        self.set_rows("layer", "4,1", "4,1999")
        output = self.expect(1, "cycles grew", "--set", "layer")
        self.assertNotIn("total_cycles grew", output)

    def test_a_warm_model_has_the_error_of_its_summed_dram_reads(self) -> None:
        # The first kernel reads 4 sectors, and the second finds them in L2.
        text = "input,kernel,gpu,dram__sectors_read.sum\n"
        text += "tiny.pattern,first,NVIDIA H100,150000\ntiny.pattern,second,NVIDIA H100,50000\n"
        write(self.table_of("warm_models"), text)
        self.expect(0, "wrote README.md", "--write")
        total = json.loads(self.record.read_text())["warm_models"]["total_dram_reads"]
        self.assertAlmostEqual(total["mean"], 100 - 100 * 4 / 200_000, 4)

    def test_a_counter_over_its_sets_limit_fails(self) -> None:
        counter = "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"
        write(self.input_of("programs"), TENSOR_LOAD)
        for size, status, words in ((8192, 0, "programs: h100"), (8200, 1, counter)):
            rows = f"input,{counter}\ntiny.pattern,{size}\n"
            self.table_of("programs").write_text(rows)
            self.expect(status, words, "--set", "programs", "--only", "tiny")

    def test_a_damaged_or_absent_record_is_an_error(self) -> None:
        self.record.write_text("[1]")
        self.expect(2, "mean-errors.json is damaged")
        self.record.unlink()
        self.expect(2, "mean-errors.json is absent")

    def test_bad_input_is_an_error(self) -> None:
        self.expect(2, "no input of ladders has 'x'", "--set", "ladders", "--only", "x")
        self.input_of("shapes").unlink()
        self.expect(2, "tiny.pattern", "--set", "shapes")
        self.table_of("warm").write_text(HEADER)
        self.expect(2, "h100-warm.csv has no row", "--set", "warm")
        self.program = "no/such/warpline"
        self.expect(2, "name a built warpline")


class HeldOutTest(RecordedProjectTest):
    def test_they_are_not_recorded(self) -> None:
        self.assertEqual({*json.loads(self.record.read_text())}, {*SETS} - {*HELD_OUT})

    def test_larger_errors_and_wrong_pairs_are_only_reported(self) -> None:
        self.expect_of_rows("held_out", ("4,10", "4,"), 0, "held_out (held out)")
        words = "tiny: second beats first"
        self.expect_of_rows("held_out_ladders", ("4,20", "4,10"), 0, words)

    def test_counts_must_be_exact_and_no_row_may_be_missing(self) -> None:
        self.expect_of_rows("held_out", ("5,10", "4,10"), 1, "the GPU counted 5")
        self.expect_of_rows("held_out", (None, "4,10"), 1, "has no counters")
        write(self.input_of("held_out_ladders").with_name("new.cu"), PATTERN)
        self.expect(1, "new.cu has no counters", "--set", "held_out_ladders")


class RankingTest(RecordedProjectTest):
    def test_pairs_count_from_a_gap_of_15_percent(self) -> None:
        self.expect_of_rows("lessons", ("4,1149", "4,1000"), 0, "Pairs ranked: 0")
        self.expect_of_rows("lessons", ("4,1000", "4,1150"), 0, "1, 0 of them wrong")
        for name in ("lessons", "ladders", "captured"):
            words = f"failed: {name}: tiny: second beats first with 1,000 cycles to"
            self.expect_of_rows(name, ("4,1150", "4,1000"), 1, words)
        self.expect(1, "second beats first", "--set", "lessons", "--only", "tiny")

    def test_other_sets_are_not_ranked(self) -> None:
        output = self.expect_of_rows("shapes", ("4,2000", "4,1000"), 0, PASSED)
        self.assertNotIn("Pairs", output)

    def test_a_known_pair_is_shown_and_passes(self) -> None:
        self.set_rows("lessons", "4,2000")
        self.expect(0, "1 of them wrong", "--write")
        known = json.loads(self.record.read_text())["lessons"]["known_wrong_pairs"]
        self.assertEqual(known, ["tiny: second beats first"])
        row = "| `tiny` | `second` | `first` | 1,000 and 2,000 |"
        self.assertIn(row, self.page.read_text())
        self.assertRegex(self.readme.read_text(), r"\| Lessons \|.* 0 of 1 \|")
        self.expect(0, PASSED, "--set", "lessons")

    def test_a_tie_is_wrong_and_launches_of_one_kernel_are_told_apart(self) -> None:
        self.input_of("lessons").write_text(PATTERN + "first<<<1, 32>>>();\n")
        with self.table_of("lessons").open("a") as rows:
            rows.write("tiny.pattern,first,NVIDIA H100,4,2000\n")
        self.expect(1, "first (launch 1) beats first (launch 3)", "--set", "lessons")


class ProgramsTest(RecordedProjectTest):
    def test_a_set_is_not_measured_until_its_table_appears(self) -> None:
        self.table_of("ladders").unlink()
        self.expect(0, "ladders: not measured", "--write")
        self.assertIn("### Ladders\n\n**Not measured.**", self.page.read_text())
        self.assertIn("| Ladders | not measured |", self.readme.read_text())
        self.assertNotIn("ladders", json.loads(self.record.read_text()))
        self.expect(0, "only ran their own checks on the CPU: 1", "--set", "ladders")
        self.expect_of_rows("ladders", ("4,1000", "4,1000"), 1, "are not recorded")
        self.expect(0, "ladders: h100 against", "--write")
        self.assertIn("| Ladders | 2 | exact |", self.readme.read_text())

    def test_a_new_program_is_named_as_not_measured(self) -> None:
        write(self.input_of("ladders").with_name("new.cu"), PATTERN)
        self.expect(0, "Not measured: new.cu", "--write")
        self.assertIn("These are not measured: `new.cu`.", self.page.read_text())

    def test_a_program_that_does_not_compile_fails(self) -> None:
        write(self.input_of("ladders").with_name("new.cu"), "int main() { ? }")
        self.expect(1, "failed on traces/validation/ladders/new.cu", "--set", "ladders")

    @unittest.skipUnless(all(map(shutil.which, CUDA_TOOLS)), "needs nvcc and nvdisasm")
    def test_a_program_must_pass_its_own_checks(self) -> None:
        self.environment["PATH"] = os.environ["PATH"]
        name, words = "held_out_ladders", "tiny.cu does not pass its own checks"
        self.input_of(name).write_text(CHECKED_PROGRAM.replace("EXPECTED", "2"))
        self.table_of(name).write_text(HEADER + "tiny.cu,first,NVIDIA H100,0,1000\n")
        self.expect(1, words, "--set", name)
        self.table_of(name).unlink()
        self.expect(1, words, "--set", name)
        self.input_of(name).write_text(CHECKED_PROGRAM.replace("EXPECTED", "1"))
        self.expect(0, "not measured", "--set", name)

    @unittest.skipIf(
        all(Path("/usr/local/cuda/bin", tool).exists() for tool in CUDA_TOOLS),
        "the toolkit is always found",
    )
    def test_without_the_tools_one_line_says_what_is_skipped(self) -> None:
        self.environment = {"PATH": ""}
        words = "nvdisasm: held_out_ladders, workloads, ladders, captured, programs."
        self.assertEqual(self.expect(0, words).count("ladders:"), 0)
        self.expect(2, "--write needs every set", "--write")


class PagesTest(RecordedProjectTest):
    def test_writing_replaces_only_what_is_between_the_markers(self) -> None:
        for path, row in (
            (self.page, "| Cycles, % | 2 |"),
            (self.readme, "| Shapes |"),
        ):
            text = path.read_text() + "A last line.\n"
            self.assertIn(row, text)
            path.write_text(text.replace(row, "| Stale |"))
            self.expect(0, f"wrote {path.relative_to(self.root)}", "--write")
            self.assertEqual(path.read_text(), text)

    def test_a_page_without_its_markers_is_refused(self) -> None:
        self.readme.write_text("# warpline\n")
        self.expect(2, "README.md needs the line <!-- begin figures", "--write")
        self.page.write_text("# Accuracy\n")
        self.expect(2, "accuracy.md needs the line <!-- begin tables", "--write")

    def test_the_held_out_sets_lead_the_readme(self) -> None:
        lines = self.readme.read_text().partition("<!-- begin figures")[2].splitlines()
        titles = [line.split(" | ")[0] for line in lines[4:9]]
        kinds = ("ladders", "patterns", "models", "workloads")
        held_out = [f"| **Held-out {kind}**" for kind in kinds]
        self.assertEqual(titles, [*held_out, "| Ladders"])

    def test_each_kind_of_set_has_its_own_targets(self) -> None:
        for name, target in {"shapes": 7, "traces": 6, "layer": 10}.items():
            output = self.expect(0, PASSED, "--set", name)
            cycles = output.partition("Cycles, %")[2].split()
            self.assertEqual(float(cycles[2]), target, name)

    def test_the_page_links_a_plot_that_shows_every_set(self) -> None:
        image = "images/accuracy-cycles.svg"
        self.assertIn(f"({image})", self.page.read_text())
        plot = ElementTree.parse(self.page.parent / image)
        self.assertEqual(len(plot.findall("{*}path[@stroke]")), len(SETS))


if __name__ == "__main__":
    main()
