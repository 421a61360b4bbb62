"""Runs `warpline compare` on a set, and sums up its errors."""

import json
import math
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_sets import COUNTS, TARGETS, DataSet


class ValidationError(Exception):
    """Nothing could be checked or written."""


@dataclass(frozen=True)
class Row:
    name: str
    predicted: float
    measured: float
    error: float  # absolute


@dataclass(frozen=True)
class Score:
    """One measure, over the kernels with enough traffic for it."""

    label: str
    unit: str
    rows: list[Row]

    @property
    def mean(self) -> float:
        return statistics.fmean(row.error for row in self.rows)

    @property
    def percentile_90(self) -> float:
        errors = sorted(row.error for row in self.rows)
        return errors[math.ceil(9 * len(errors) / 10) - 1]

    @property
    def worst(self) -> Row:
        return max(self.rows, key=lambda row: row.error)


@dataclass(frozen=True)
class SetScores:
    data_set: DataSet
    gpu: str
    config: str
    kernels: int
    scores: dict[str, Score]
    faults: list[str]  # whatever the recorded means are


def row_name(kernel: Any, siblings: list[Any]) -> str:
    stem = Path(kernel["input"]).name.split(".")[0]
    return stem if len(siblings) == 1 else f"{stem}: {kernel['name']}"


def scores_in(data_set: DataSet, report: Any) -> SetScores:
    # The report's own summary would include the kernels that only empty L2.
    by_input: dict[str, list[Any]] = {}
    for kernel in report["kernels"]:
        by_input.setdefault(kernel["input"], []).append(kernel)
    kernels = [
        (row_name(kernel, siblings), kernel["measures"])
        for siblings in by_input.values()
        for kernel in (siblings[1:] if data_set.warm else siblings)
    ]

    scores = {}
    for measure in TARGETS:
        found = [(name, own[measure]) for name, own in kernels if measure in own]
        rows = [
            Row(n, d["predicted"], d["measured"], abs(d["error"])) for n, d in found
        ]
        if rows:
            summary = report["measures"][measure]
            scores[measure] = Score(summary["label"], summary["unit"], rows)

    faults = [f"{name} has no counters" for name in report["only_predicted"]]
    faults += [f"{name} was not simulated" for name in report["only_measured"]]
    faults += [
        f"{row.name} has {row.predicted:,.0f} global requests or sectors"
        f" where the GPU counted {row.measured:,.0f}"
        for row in (scores[COUNTS].rows if COUNTS in scores else [])
        if row.error > 0
    ]
    return SetScores(
        data_set, report["gpu"], report["config"], len(kernels), scores, faults
    )


def score(
    program: str, data_set: DataSet, only: list[str], measure_into: Path | None
) -> SetScores:
    """Against the stored table, or against this machine's GPU."""
    command = [program, "compare", str(data_set.folder)]
    if measure_into:
        command += ["--measure", "--save", str(measure_into / f"{data_set.name}.csv")]
    else:
        command.append(str(data_set.table))
    command += ["--json", "--warm" if data_set.warm else "--cold"]
    command += [f"--only={text}" for text in only]

    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    failure = f"warpline compare ended with status {done.returncode}"
    try:
        result = scores_in(data_set, json.loads(done.stdout))
    except ValueError:
        raise ValidationError(f"{data_set.name}: {failure} and no report") from None
    # A pattern that cannot be measured fails the command, but the rest are reported.
    if done.returncode != 0:
        result.faults.append(failure)
    return result
