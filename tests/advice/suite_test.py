#!/usr/bin/env python3
"""Checks the advice on the kernels of traces/advice against what their fixes saved on a GPU.

suite_test.py WARPLINE     runs the programs on the CPU, and checks the advice and the table in docs/advice.md
suite_test.py --measure    on a GPU, prints the times that traces/advice/h100.csv holds
"""

from __future__ import annotations

import csv
import io
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SUITE = ROOT / "traces" / "advice"
PAGE = ROOT / "docs" / "advice.md"
PROGRAMS = sorted(path.stem for path in SUITE.glob("*.cu"))
TABLE_HEADER = (
    "| Program | Kernel | Fix | Before, us | Predicted saving | Measured saving |\n"
)
SKIPPED = 77


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((SUITE / name).read_text().splitlines()))


def measure(folder: Path) -> None:
    """The median of five runs, each launch with empty caches."""
    gpu = output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").strip()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(
        ["gpu", "program", "launch", "kernel", "grid", "block", "nanoseconds"]
    )
    for program in PROGRAMS:
        built = folder / program
        output_of(
            "nvcc",
            "-arch=native",
            "-O3",
            "-lineinfo",
            "-std=c++17",
            SUITE / f"{program}.cu",
            "-o",
            built,
        )
        output_of(built)
        options = [
            "--clock-control",
            "none",
            "--metrics",
            "gpu__time_duration.sum",
            "--csv",
            "--print-units",
            "base",
        ]
        reports = [output_of("ncu", *options, built) for _ in range(5)]
        runs = [
            list(csv.DictReader(io.StringIO(report[report.index('"ID"') :])))
            for report in reports
        ]
        for launch, rows in enumerate(zip(*runs, strict=True)):
            time = statistics.median(
                int(row["Metric Value"].replace(",", "")) for row in rows
            )
            name = rows[0]["Kernel Name"].split("(")[0].removeprefix("void ")
            table.writerow(
                [
                    gpu,
                    program,
                    launch,
                    name,
                    rows[0]["Grid Size"],
                    rows[0]["Block Size"],
                    time,
                ]
            )


@dataclass
class Case:
    """A kernel, the same with its fix, and what explain says of the first."""

    wanted: dict[str, str]
    before: dict[str, str]
    after: dict[str, str]
    fix: dict[str, Any]

    def predicted(self) -> float:
        return float(1 - self.fix["after"]["seconds"] / self.fix["before"]["seconds"])

    def measured(self) -> float:
        return 1 - int(self.after["nanoseconds"]) / int(self.before["nanoseconds"])

    def table_row(self) -> str:
        cells = [
            self.wanted["program"],
            f"`{self.before['kernel']}`",
            self.fix["title"],
        ]
        cells += [
            f"{int(self.before['nanoseconds']) / 1000:.1f}",
            f"{self.predicted():.0%}",
            f"{self.measured():.0%}",
        ]
        return f"| {' | '.join(cells)} |\n"


def dimensions(text: str) -> list[int]:
    sizes = [int(size) for size in re.findall(r"\d+", text.removeprefix("dim3"))]
    return sizes + [1] * (3 - len(sizes))


class Suite(unittest.TestCase):
    warpline: str
    folder: Path
    launches: dict[tuple[str, str], dict[str, str]]
    names: dict[str, list[str]]
    cases: list[Case]

    @classmethod
    def record(cls, program: str) -> list[str]:
        """Each program fails unless every fixed kernel computes what the first version does."""
        output_of(
            cls.warpline,
            "convert",
            SUITE / f"{program}.cu",
            cls.folder / f"{program}.wlt",
        )
        described = json.loads(
            output_of(cls.warpline, "info", cls.folder / f"{program}.wlt", "--json")
        )
        return [kernel["name"] for kernel in described["kernels"]]

    @classmethod
    def fixes_of(cls, program: str, launch: str) -> list[dict[str, Any]]:
        name = cls.names[program][int(launch)]
        trace = cls.folder / f"{program}.wlt"
        explained = json.loads(
            output_of(cls.warpline, "explain", trace, "--json", "--kernel", name)
        )
        return list(explained["kernels"][0]["fixes"])

    @classmethod
    def case_of(cls, row: dict[str, str]) -> Case:
        before, after = (
            cls.launches[row["program"], row[side]] for side in ("before", "after")
        )
        return Case(
            row,
            before,
            after,
            cls.fixes_of(row["program"], row["before"])[int(row["place"]) - 1],
        )

    @classmethod
    def setUpClass(cls) -> None:
        cls.launches = {
            (row["program"], row["launch"]): row for row in rows_of("h100.csv")
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            cls.names = dict(zip(PROGRAMS, pool.map(cls.record, PROGRAMS), strict=True))
            cls.cases = list(pool.map(cls.case_of, rows_of("fixes.csv")))

    def test_the_known_fix_is_at_its_place_and_names_a_line(self) -> None:
        for case in self.cases:
            with self.subTest(case.before["kernel"]):
                self.assertEqual(case.fix["kind"], case.wanted["kind"])
                self.assertIn(case.wanted["title"], case.fix["title"])
                self.assertRegex(case.fix["how"], rf"{case.wanted['program']}\.cu:\d+")

    def test_the_fixed_kernel_is_launched_as_the_text_says(self) -> None:
        size = r"(dim3\([\d, ]+\)|\d+)"
        launches = [
            (case, re.search(f"<<<{size}, {size}>>>", case.fix["how"]))
            for case in self.cases
        ]
        named = [(case, launch) for case, launch in launches if launch]
        self.assertGreater(len(named), 10)
        for case, launch in named:
            with self.subTest(case.before["kernel"]):
                self.assertEqual(dimensions(launch[1]), dimensions(case.after["grid"]))
                self.assertEqual(dimensions(launch[2]), dimensions(case.after["block"]))

    def test_the_measured_saving_is_within_a_third_of_the_predicted(self) -> None:
        misses = [
            case
            for case in self.cases
            if abs(case.measured() - case.predicted()) > case.predicted() / 3
        ]
        self.assertEqual([case.before["kernel"] for case in misses], [])
        self.assertGreater(min(case.measured() for case in self.cases), 0)

    def test_the_end_of_each_ladder_gets_no_advice(self) -> None:
        ends = {
            "transpose": "3",
            "reduction": "6",
            "product": "3",
            "spmv": "3",
            "histogram": "4",
            "loops": "1",
        }
        for program, launch in ends.items():
            with self.subTest(program):
                self.assertEqual(self.fixes_of(program, launch), [])

    def test_the_docs_have_these_figures(self) -> None:
        text = PAGE.read_text()
        start = text.index(TABLE_HEADER)
        table = (
            TABLE_HEADER
            + "|---|---|---|---|---|---|\n"
            + "".join(case.table_row() for case in self.cases)
        )
        current = text[:start] + table + text[text.index("\n\n", start) + 1 :]
        if "WARPLINE_REGENERATE" in os.environ:
            PAGE.write_text(current)
        self.assertEqual(
            PAGE.read_text(),
            current,
            "run WARPLINE_REGENERATE=1 tools/test --all -R advice",
        )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not (
        shutil.which("nvcc")
        and (shutil.which("nvdisasm") or sys.argv[1] == "--measure")
    ):
        print("Needs nvcc and nvdisasm")
        sys.exit(SKIPPED)
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1] == "--measure":
            measure(Path(folder))
            return
        os.environ["XDG_CACHE_HOME"] = folder
        Suite.warpline, Suite.folder = sys.argv[1], Path(folder)
        unittest.main(argv=sys.argv[:1])


if __name__ == "__main__":
    main()
