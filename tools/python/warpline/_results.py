"""What the commands return."""

from __future__ import annotations

import base64
import html
import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from . import _core
from ._inputs import PathName, without_held_folders
from ._messages import Error

if TYPE_CHECKING:
    import pandas

_FIT_HEIGHT = (
    "this.style.height = this.contentDocument.documentElement.offsetHeight + 20 + 'px'"
)


def _framed(page: str) -> str:
    """A frame keeps the page's style and the notebook's apart."""
    return (
        f'<iframe title="warpline" srcdoc="{html.escape(page)}" onload="{_FIT_HEIGHT}" '
        'style="width: 100%; height: 40rem; border: 0"></iframe>'
    )


def _picture(svg: str) -> str:
    encoded = base64.b64encode(svg.encode()).decode()
    return f'<img alt="A chart of the text below" style="max-width: 100%" src="data:image/svg+xml;base64,{encoded}">'


class _WrittenAnswer:
    """An answer with all its forms written out, which can go to another process."""

    def __init__(self, status: int, forms: dict[str, str]) -> None:
        self.status = status
        self._forms = forms

    def names(self) -> list[str]:
        return list(self._forms)

    def form(self, name: str) -> bytes:
        return self._forms[name].encode()


class Result:
    """Printing a result gives the program's text. A notebook draws it."""

    _SUFFIXES: ClassVar[tuple[str, ...]]

    def __init__(
        self, answer: _core.Answer | _WrittenAnswer, inputs: Sequence[PathName]
    ) -> None:
        self._answer = answer
        self._inputs = inputs  # temporary files last as long as this does

    def _form(self, name: str) -> str:
        text = self._answer.form(name).decode(errors="replace")
        return without_held_folders(text, self._inputs)

    def _table(self, **choice: Any) -> pandas.DataFrame:
        import pandas

        text = io.StringIO(self._form("csv"))
        return pandas.read_csv(
            text, keep_default_na=False, na_values=[""], low_memory=False, **choice
        )

    def to_dict(self) -> Any:
        """What the command prints with --json."""
        return json.loads(self._form("json"))

    def save(self, path: PathName) -> None:
        """Write the result in the format that the file's ending names: .txt, .json, or those that its class lists."""
        suffix = Path(path).suffix.lower()
        if suffix not in self._SUFFIXES:
            raise Error(
                f"{os.fspath(path)}: end the name with one of {', '.join(self._SUFFIXES)}"
            )
        if os.path.exists(path) and any(
            os.path.exists(own) and os.path.samefile(path, own) for own in self._inputs
        ):
            raise Error(
                f"{os.fspath(path)} is an input of this result; choose another name"
            )
        contents = self._form("text" if suffix == ".txt" else suffix[1:])
        if not contents:
            raise Error(
                f"{os.fspath(path)}: this chart needs at least two inputs and two varied values; save a .html"
            )
        _core.write_file(os.fsencode(path), contents.encode())

    def __reduce__(self) -> tuple[Any, ...]:
        forms = {name: self._form(name) for name in self._answer.names()}
        paths = [path for path in self._inputs if isinstance(path, (str, Path))]
        return type(self), (_WrittenAnswer(self._answer.status, forms), paths)

    def __repr__(self) -> str:
        return self._form("text").rstrip("\n")

    def _repr_html_(self) -> str:
        return f"{_picture(self._form('svg'))}<pre>{html.escape(repr(self))}</pre>"


class Run(Result):
    """The result of `run`. It also saves as .csv, and as the short .html page that a notebook shows."""

    _SUFFIXES = (".txt", ".json", ".csv", ".html")

    @property
    def kernels(self) -> list[dict[str, Any]]:
        """Everything about each launch, in order."""
        return list(self.to_dict()["kernels"])

    @property
    def seconds(self) -> float:
        """The predicted time of all launches together."""
        return float(sum(kernel["seconds"] for kernel in self.kernels))

    def to_frame(self, scope: str = "kernel") -> pandas.DataFrame:
        """The rows of --csv that have one scope: "kernel" for each launch, "instruction", "array", or another."""
        scopes = self._table(usecols=["scope"])["scope"]
        if scope not in scopes.values:
            raise Error(
                f"no row has the scope '{scope}'; use one of {', '.join(scopes.unique())}"
            )
        # The other rows' empty cells would turn whole numbers into floats.
        rows = self._table(skiprows=list(scopes.index[scopes != scope] + 1))
        return rows.drop(columns="scope").dropna(axis="columns", how="all")

    def _repr_html_(self) -> str:
        return _framed(self._form("html"))


class Explanation(Result):
    """The result of `explain`. Its first picture saves as .svg."""

    _SUFFIXES = (".txt", ".json", ".svg")

    @property
    def fixes(self) -> list[dict[str, Any]]:
        """The fixes of each kernel, best first, each with its kernel's name."""
        return [
            {"kernel": kernel["name"], **fix}
            for kernel in self.to_dict()["kernels"]
            for fix in kernel["fixes"]
        ]

    def to_frame(self) -> pandas.DataFrame:
        """A row for each fix, with columns such as "before.seconds" and "after.seconds"."""
        import pandas

        return pandas.json_normalize(self.fixes)


class Sweep(Result):
    """The result of `sweep`. It also saves as .csv and .html, and the chart of a suite's means as .svg."""

    _SUFFIXES = (".txt", ".json", ".csv", ".html", ".svg")

    def to_frame(self) -> pandas.DataFrame:
        """A row for each point and launch."""
        import pandas

        return pandas.DataFrame(self.to_dict())

    def means(self) -> pandas.DataFrame:
        """What --means gives: for each metric and point, each input's change from its baseline, and their mean."""
        import pandas

        rows = json.loads(self._form("means json"))
        if not rows:
            raise Error(
                "means need at least two inputs and two varied values; add inputs, a suite or values"
            )
        return pandas.DataFrame(rows)

    def _repr_html_(self) -> str:
        if chart := self._form("svg"):
            return (
                f"{_picture(chart)}<pre>{html.escape(self._form('means text'))}</pre>"
            )
        return _framed(self._form("html"))


class Comparison(Result):
    """The result of `compare`. It also saves as .csv, and a chart of its errors as .svg."""

    _SUFFIXES = (".txt", ".json", ".csv", ".svg")

    @property
    def passed(self) -> bool:
        """Whether every mean error is within its tolerance."""
        return self._answer.status == 0

    def to_frame(self) -> pandas.DataFrame:
        """A row for each kernel and metric."""
        return self._table()
