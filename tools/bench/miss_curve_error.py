#!/usr/bin/env python3
"""Measures how far the miss curves of one run lie from real runs at each size."""

import argparse
import json
import statistics
import subprocess
from typing import Any

SIZES = {"l1": "16KiB..512KiB", "l2": "1MiB..64MiB"}

# With these, l1.size is the cache alone, as on the curve.
COMMON = ["--set=shared.in_l1=false", "--set=l1.reserved=0", "--json"]


def warpline(program: str, *words: str) -> Any:
    return json.loads(subprocess.check_output([program, *words, *COMMON]))


def errors_of(program: str, path: str) -> dict[str, list[tuple[float, str]]]:
    """For each level, the errors in points of miss rate, and where each is."""
    kernels = warpline(program, "run", path, "--miss-curves")["kernels"]
    errors: dict[str, list[tuple[float, str]]] = {level: [] for level in SIZES}
    for level, sizes in SIZES.items():
        for row in warpline(program, "sweep", path, f"--vary={level}.size={sizes}"):
            hit_rate = row[f"{level}_read_hit_rate"]
            if hit_rate is None:
                continue
            size = row[f"{level}_size"]
            curve = kernels[row["launch"] - 1]["miss_curves"][level]["points"]
            point = next(point for point in curve if point["size"] == size)
            place = f"{path}, launch {row['launch']}, {size // 1024} KiB"
            errors[level].append((abs(point["miss_rate"] + hit_rate - 100), place))
    return errors


def main() -> None:
    example = "Example: %(prog)s build/warpline traces/captured/*.wlt"
    parser = argparse.ArgumentParser(description=__doc__, epilog=example)
    parser.add_argument("program")
    parser.add_argument("inputs", nargs="+")
    arguments = parser.parse_args()
    by_input = [errors_of(arguments.program, path) for path in arguments.inputs]
    for level in SIZES:
        found = sorted(error for errors in by_input for error in errors[level])
        points = [error for error, _ in found]
        print(
            f"{level}: {len(points)} comparisons, mean {statistics.mean(points):.2f},"
            f" 90th percentile {points[len(points) * 9 // 10]:.2f},"
            f" worst {points[-1]:.2f} ({found[-1][1]})"
        )


if __name__ == "__main__":
    main()
