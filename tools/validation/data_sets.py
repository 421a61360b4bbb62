"""The sets of measurements in traces/validation, and the mean errors we aim for."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "traces" / "validation"
COUNTS = "global_counts"

# By the names that `warpline compare` gives its measures: for patterns, for traces.
TARGETS = {
    COUNTS: (0.0, 0.0),
    "l1_load_hit_rate": (0.8, 0.3),
    "l1_hit_rate": (1.3, 1.0),
    "l2_read_hit_rate": (2.5, 2.0),
    "l2_hit_rate": (2.5, 2.0),
    "l2_reads": (3.5, 5.0),
    "dram_reads": (2.0, 0.5),
    "dram_writes": (2.5, 0.5),
    "cycles": (12.0, 13.0),
}


@dataclass(frozen=True)
class DataSet:
    name: str
    title: str
    holds_traces: bool = False
    # L2 is kept between kernels, and each input's first kernel only empties it.
    warm: bool = False

    @property
    def folder(self) -> Path:
        return DATA / self.name

    @property
    def table(self) -> Path:
        return DATA / f"h100-{self.name.replace('_', '-')}.csv"

    def target(self, measure: str) -> float:
        for_patterns, for_traces = TARGETS[measure]
        return for_traces if self.holds_traces else for_patterns


DATA_SETS = [
    DataSet("patterns", "Patterns"),
    DataSet("traces", "Traces", holds_traces=True),
    DataSet("shapes", "Shapes"),
    DataSet("held_out", "Held out"),
    DataSet("warm", "Warm L2", warm=True),
    DataSet("experiments", "Experiments"),
]
