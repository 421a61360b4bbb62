"""What lies in the package beside its code."""

from pathlib import Path

PROGRAMS = Path(__file__).absolute().parent / "bin"

TRACES = (PROGRAMS.parent / "traces").resolve()
"""The folder of the lessons' patterns (`lessons`) and of traces from an H100 with their counters (`captured`)."""

WORKLOADS = TRACES / "workloads"
"""The folder of twelve CUDA programs, for `sweep(suite=...)`."""
