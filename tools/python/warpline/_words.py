"""Spells Python's arguments as the program's options."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._inputs import npy_bytes


def is_single(value: object) -> bool:
    return isinstance(value, (str, os.PathLike)) or not isinstance(value, Iterable)


def text_of(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if is_single(value) else ",".join(map(text_of, value))


def list_of(values: Iterable[Any]) -> str:
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(map(text_of, values))
    return row.getvalue()


def operand(path: Any) -> str:
    text = os.fsdecode(path)
    return f"./{text}" if text.startswith("-") else text


def leaves(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """{"l2": {"size": 1}} and {"l2.size": 1} are the same."""
    for key, value in node.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def option(name: str, value: Any) -> list[str]:
    """True is a switch, and each item of a mapping or a list gives the option once."""
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, Mapping):
        return [f"{flag}={key}={text_of(item)}" for key, item in leaves(value)]
    texts = [text_of(item) for item in ([value] if is_single(value) else value)]
    return [
        word for text in texts for word in ([f"{flag}={text}"] if text else [flag, ""])
    ]


def options(**values: Any) -> list[str]:
    return [word for name, value in values.items() for word in option(name, value)]


def held(job: _core.Job, label: str, data: Any) -> str:
    """Hands an array or a sparse matrix to the job. Returns what stands for it in place of a file's name."""
    if isinstance(data, (str, os.PathLike)):
        return os.fsdecode(data)
    if hasattr(data, "tocsr"):
        matrix = data.tocsr()
        indices = npy_bytes(matrix.indices[: matrix.nnz])
        job.hold_matrix(label, matrix.shape[1], npy_bytes(matrix.indptr), indices)
    else:
        job.hold_array(label, npy_bytes(data))
    return label


def variation(job: _core.Job, name: str, values: Any) -> str:
    if isinstance(values, str):
        return values
    if is_single(values):
        return list_of([values])
    if not name.lower().startswith("data."):
        values = list(values)
        if any(isinstance(value, Mapping) for value in values):
            raise TypeError(
                f"vary[{name!r}] takes names and files; save a Config with its save(), and give the file"
            )
        return list_of(values)
    if not isinstance(values, Mapping):
        values = {
            f"{name[len('data.') :]} {place}": data
            for place, data in enumerate(values, 1)
        }
    return list_of(held(job, str(label), data) for label, data in values.items())
