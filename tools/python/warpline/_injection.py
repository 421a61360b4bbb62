"""Has the CUDA driver load the capture library into this process, if and when CUDA starts.

The library must be there from the start, because nothing tells it later of the code and memory that a program already has.
"""

from __future__ import annotations

import os

from ._files import PROGRAMS

LIBRARY = PROGRAMS / "libwarpline_capture.so"
SWITCH = "WARPLINE_NO_CAPTURE"
_LOADERS = ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH")
_PROCESS = "WARPLINE_CAPTURE_PROCESS"


def request() -> None:
    """A profiler that has asked first keeps its place."""
    if os.environ.get(SWITCH) or not LIBRARY.exists():
        return
    if all(os.environ.get(name, str(LIBRARY)) == str(LIBRARY) for name in _LOADERS):
        os.environ.update(dict.fromkeys(_LOADERS, str(LIBRARY)))
        os.environ[_PROCESS] = str(os.getpid())


def is_requested() -> bool:
    return os.environ.get(_PROCESS) == str(os.getpid())


def withdraw() -> None:
    if is_requested():
        for name in (*_LOADERS, _PROCESS):
            del os.environ[name]
