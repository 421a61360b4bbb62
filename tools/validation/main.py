#!/usr/bin/env python3
"""Scores the simulator against the H100's counters in traces/validation.

Needs no GPU. The status is 1 if a mean error is above the recorded one or a
request or sector count is inexact, and 2 if the check could not be made.
"""

import argparse
import sys
from pathlib import Path

from data_sets import DATA_SETS, ROOT, DataSet
from pages import documents, terminal_text
from record import RECORD, REMEDY, means_of, read_record, record_text, regressions
from scores import SetScores, ValidationError, score

EXAMPLES = """examples:
  tools/validate
  tools/validate --write
  tools/validate build/warpline --set patterns --only stencil
  tools/validate --measure my-gpu/"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/validate",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "program",
        metavar="PROGRAM",
        nargs="?",
        default=str(ROOT / "tools" / "run"),
        help="a built warpline (default: build one with tools/run)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--write",
        action="store_true",
        help="record the means, and rewrite the tables and plots of docs/accuracy.md",
    )
    mode.add_argument(
        "--measure",
        metavar="DIR",
        type=Path,
        help="measure the patterns on this machine's GPU, save the tables in DIR"
        " and score against them",
    )
    names = [data_set.name for data_set in DATA_SETS]
    parser.add_argument(
        "--set",
        metavar="NAME",
        action="append",
        default=[],
        choices=names,
        help=f"take only this set: {', '.join(names)}; may be repeated",
    )
    parser.add_argument(
        "--only",
        metavar="TEXT",
        action="append",
        default=[],
        help="with one --set: take only the inputs with this in their name",
    )
    arguments = parser.parse_args()
    if arguments.write and (arguments.set or arguments.only):
        parser.error("--write needs every row; leave out --set and --only")
    if arguments.only and len(arguments.set) != 1:
        parser.error("--only needs one --set")
    if arguments.measure and not chosen_sets(arguments):
        parser.error("traces cannot be measured again; choose a set of patterns")
    return arguments


def chosen_sets(arguments: argparse.Namespace) -> list[DataSet]:
    return [
        data_set
        for data_set in DATA_SETS
        if not arguments.set or data_set.name in arguments.set
        if not (arguments.measure and data_set.holds_traces)
    ]


def write_files(results: list[SetScores]) -> None:
    for path, text in (documents(results) | {RECORD: record_text(results)}).items():
        partial = path.with_suffix(".partial")
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
        print(f"wrote {path.relative_to(ROOT)}")


def validate(arguments: argparse.Namespace) -> list[str]:
    """Returns the faults found."""
    checks_means = not (arguments.write or arguments.measure or arguments.only)
    # Whatever can be refused is refused before the minutes of simulation.
    record = read_record() if checks_means else {}
    if arguments.write:
        documents([])
    if arguments.measure:
        arguments.measure.mkdir(parents=True, exist_ok=True)

    results, faults = [], []
    for data_set in chosen_sets(arguments):
        result = score(arguments.program, data_set, arguments.only, arguments.measure)
        print(terminal_text(result), flush=True)
        results.append(result)
        grown = (
            regressions(result, record.get(data_set.name, {})) if checks_means else []
        )
        faults += [f"{data_set.name}: {fault}" for fault in result.faults + grown]

    if arguments.write:
        write_files(results)
    elif not checks_means:
        print("The recorded means are of other rows, so they were not checked.")
    elif not faults:
        print("No mean error has grown, and every count is exact.")
        if any(means_of(result) != record[result.data_set.name] for result in results):
            print(f"Some have fallen; record them with {REMEDY}")
    return faults


def main() -> int:
    try:
        faults = validate(parse_arguments())
    except (ValidationError, OSError) as error:
        print(f"validate: error: {error}", file=sys.stderr)
        return 2
    for fault in faults:
        print(f"validate: failed: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
