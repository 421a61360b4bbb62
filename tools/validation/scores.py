"""Sums up the errors in the reports that `warpline compare` gave for a set."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from data_sets import INSTRUCTIONS, DataSet
from launches import Launch, launches_by_input
from ranking import Pair, pairs_to_rank
from targets import COUNTS, TARGETS, TOTALS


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


@dataclass
class SetScores:
    data_set: DataSet
    gpu: str = ""
    config: str = ""
    kernels: int = 0
    scores: dict[str, Score] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    # The names of the inputs that have no counters.
    unmeasured: list[str] = field(default_factory=list)
    # These hold whatever the record says.
    faults: list[str] = field(default_factory=list)

    @property
    def wrong_pairs(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.is_wrong]


def rows_of(measure: str, inputs: list[list[Launch]], first: int) -> list[Row]:
    return [
        Row(
            launch.input if len(launches) == 1 else f"{launch.input}: {launch.name}",
            found["predicted"],
            found["measured"],
            abs(found["error"]),
        )
        for launches in inputs
        for launch in launches[first:]
        if (found := launch.measures.get(measure))
    ]


def totals_of(counter: str, inputs: list[list[Launch]]) -> list[Row]:
    """Leaves out a model with so little DRAM traffic that the profiler's would swamp it."""
    least = 100_000 if counter.startswith("dram") else 1
    rows = []
    for launches in inputs:
        found = [one.metrics[counter] for one in launches if counter in one.metrics]
        predicted = sum(one["predicted"] for one in found)
        measured = sum(one["measured"] for one in found)
        if measured >= least:
            error = abs(100 * (predicted / measured - 1))
            rows.append(Row(launches[0].input, predicted, measured, error))
    return rows


def counter_faults(data_set: DataSet, launches: list[Launch]) -> list[str]:
    name, faults = launches[0].input, []
    for counter, limit in data_set.counter_limits.items():
        # A pattern only estimates its instructions.
        if counter == INSTRUCTIONS and not (data_set.folder / f"{name}.cu").exists():
            continue
        found = [one.metrics[counter] for one in launches if counter in one.metrics]
        error = statistics.fmean([abs(one["error"]) for one in found] or [0])
        if error > limit:
            faults.append(
                f"{name} is {error:.3g} % off in {counter}, whose limit is {limit:g}"
            )
    return faults


def scores_in(data_set: DataSet, reports: list[Any]) -> SetScores:
    if not reports:
        return SetScores(data_set)
    result = SetScores(data_set, reports[0]["gpu"], reports[0]["config"])
    inputs = launches_by_input(reports)
    # A report's own summary would include the kernels that only empty L2.
    first = 1 if data_set.warm and not data_set.whole_model else 0
    result.kernels = sum(len(launches[first:]) for launches in inputs)
    summaries = {m: s for report in reports for m, s in report["measures"].items()}
    for measure in TARGETS:
        if rows := rows_of(measure, inputs, first):
            summary = summaries[measure]
            result.scores[measure] = Score(summary["label"], summary["unit"], rows)
    for total, (label, counter) in TOTALS.items():
        # With a cold L2, each launch's own traffic says more.
        is_wanted = data_set.whole_model and (data_set.warm or "dram" not in counter)
        if is_wanted and (rows := totals_of(counter, inputs)):
            result.scores[total] = Score(f"{label} of a whole model", "%", rows)

    for report in reports:
        result.faults += [f"{n} has no counters" for n in report["only_predicted"]]
        result.faults += [f"{n} was not simulated" for n in report["only_measured"]]
    result.faults += [
        f"{row.name} has {row.predicted:,.0f} global requests or sectors"
        f" where the GPU counted {row.measured:,.0f}"
        for row in rows_of(COUNTS, inputs, first)
        if row.error > 0
    ]
    for launches in inputs:
        result.faults += counter_faults(data_set, launches)
        result.pairs += pairs_to_rank(launches) if data_set.ranked else []
    return result
