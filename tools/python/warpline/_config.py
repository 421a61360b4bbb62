"""GPUs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._inputs import PathName
from ._jobs import answer_of, new_job
from ._words import leaves, options, text_of

if TYPE_CHECKING:
    import pandas


def presets() -> list[str]:
    """The names of the built-in GPUs."""
    return list(json.loads(answer_of(new_job(), "config", []).form("json")))


class Config(Mapping):  # type: ignore[type-arg]
    """A preset or a config file, with some keys changed. It reads like a dictionary of keys such as "l2.size".

    >>> small = Config("h100", {"l2.size": "25MiB"})
    >>> run("app.cu", config=small.replace({"l2.ways": 8}))

    Printing one shows the meaning of each key.
    """

    def __init__(
        self, base: PathName = "h100", set: Mapping[str, object] | None = None
    ) -> None:
        self._base = os.fsdecode(base)
        self._changes = {key: text_of(value) for key, value in leaves(set or {})}
        self._answer = answer_of(new_job(), "config", self._words())
        self._values = dict(leaves(self.to_dict()))
        self._values.pop("extends", None)

    def _words(self) -> list[str]:
        return options(config=self._base, set=self._changes)

    def replace(self, changes: Mapping[str, object]) -> Config:
        """A copy with more keys changed."""
        return Config(self._base, {**self._changes, **dict(leaves(changes))})

    def to_dict(self) -> dict[str, Any]:
        """What `warpline config --json` prints."""
        return dict(json.loads(self._answer.form("json")))

    def to_frame(self) -> pandas.DataFrame:
        """A row for each key."""
        import pandas

        return pandas.Series(self._values, name="value").rename_axis("key").to_frame()

    def save(self, path: PathName) -> None:
        """Write a file that `--config` reads."""
        _core.write_file(os.fsencode(path), self._answer.form("text"))

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Config, (self._base, self._changes)

    def __str__(self) -> str:
        return self._answer.form("text").decode(errors="replace")

    def __repr__(self) -> str:
        return f"Config({self._base!r}, {self._changes!r})"
