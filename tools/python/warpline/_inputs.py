"""Inputs that a program holds. Each lives in a temporary file for as long as its object does."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from . import _core
from ._messages import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

PathName = Union[str, "os.PathLike[str]"]


def npy_bytes(array: Any) -> bytes:
    import numpy

    file = io.BytesIO()
    numbers = numpy.asarray(array)
    if numbers.dtype.hasobject:
        raise TypeError(f"give an array of numbers, not this {type(array).__name__}")
    numpy.save(file, numbers)
    return file.getvalue()


def _remove_folder(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # not in a forked worker
        shutil.rmtree(folder, ignore_errors=True)


class _HeldFile(os.PathLike):  # type: ignore[type-arg]
    def __init__(self, name: str) -> None:
        folder = tempfile.mkdtemp(prefix="warpline-")
        weakref.finalize(self, _remove_folder, folder, os.getpid())
        self._path = Path(folder, Path(name).name)

    def __fspath__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"<warpline.{type(self).__name__} {self._path.name}>"

    def save(self, path: PathName) -> None:
        """Keep it in a file, which the warpline program also reads."""
        _core.copy_file(os.fsencode(self), os.fsencode(path))


class Pattern(_HeldFile):
    """The text of a pattern, of a pasted kernel, or of a CUDA program with a main.

    Reports call it `name`. Wherever an input is wanted, a string of several lines does as well.
    """

    def __init__(self, text: str, name: str = "pattern") -> None:
        super().__init__(f"{name}.cu")
        self._path.write_text(text, encoding="utf-8")


class Trace(_HeldFile):
    """A trace from `capture` or `Trace.from_addresses`. `save` writes it as a .wlt file."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name}.wlt")

    def __fspath__(self) -> str:
        if not self._path.exists():
            raise Error(
                f"{self._path.name} holds nothing yet; use a trace after its 'with' block has ended well"
            )
        return str(self._path)

    @classmethod
    def from_addresses(
        cls,
        addresses: ArrayLike,
        *,
        width: int = 4,
        stores: bool | Iterable[bool] = False,
        block: int = 256,
        warp_size: int = 32,
        name: str = "addresses",
    ) -> Trace:
        """One kernel, in which thread t accesses `width` bytes at addresses[step, t] in each step.

        An array of one dimension is one step. For a plain sequence of accesses by one thread, give addresses[:, None].

        Args:
            addresses: Whole numbers. A negative one means that the thread makes no access in that step.
            stores: Whether the accesses are stores: one value for all steps, or one for each.
            block: The threads of a block.
            name: What reports call the trace.
        """
        import numpy

        if not all(0 < size < 2**31 for size in (width, block, warp_size)):
            raise Error(
                f"{name}: width, block and warp_size must be positive and small"
            )
        array = numpy.asarray(addresses)
        if not isinstance(stores, Iterable):
            stores = [stores] * (len(array) if array.ndim > 1 else 1)
        trace = cls(name)
        path = os.fsencode(trace._path)
        flags = [bool(flag) for flag in stores]
        _core.write_address_trace(
            path, npy_bytes(array), width, block, warp_size, flags
        )
        return trace


def without_held_folders(text: str, files: Iterable[PathName]) -> str:
    """The folder of a temporary file means nothing to a reader."""
    for file in files:
        if isinstance(file, _HeldFile):
            text = text.replace(f"{file._path.parent}/", "")
    return text


def as_file(source: Any, number: str) -> PathName:
    """`number` tells apart the names of several inputs."""
    if isinstance(source, str) and ("\n" in source or "<<<" in source):
        return Pattern(source, f"pattern{number}")
    if isinstance(source, (str, os.PathLike)):
        return source
    if hasattr(source, "__array__"):
        return Trace.from_addresses(source, name=f"addresses{number}")
    raise TypeError(
        f"an input is a path, a Pattern, a Trace or an array of addresses, not {type(source).__name__}"
    )
