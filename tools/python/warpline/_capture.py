"""Records a part of this program on a GPU."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from . import _core, _injection
from ._inputs import PathName, Trace
from ._messages import Error, log

_capturing = threading.Lock()


def _library() -> ctypes.CDLL:
    if not _injection.LIBRARY.exists():
        raise Error(
            "this build has no capture library; install the CUDA toolkit, then install warpline again"
        )
    if os.environ.get(_injection.SWITCH):
        raise Error(f"{_injection.SWITCH} is set; unset it, and start Python again")
    if not _injection.is_requested():
        raise Error(
            "a profiler is attached, or this is a forked process; "
            "capture in a process that imported warpline itself, and that runs under no profiler"
        )
    try:
        return ctypes.CDLL(str(_injection.LIBRARY))
    except OSError as error:
        raise Error(
            f"cannot load the capture library ({error}); capture needs an NVIDIA GPU and the CUDA toolkit"
        ) from None


def _name_operators(stack: ExitStack) -> None:
    if (torch := sys.modules.get("torch")) is None:
        return
    try:
        stack.enter_context(torch.autograd.profiler.emit_nvtx())
    except (RuntimeError, AssertionError) as error:
        log(f"warning: PyTorch's operators will not be named: {error}")


@contextmanager
def capture(
    path: PathName | None = None,
    *,
    kernel: str | None = None,
    hooks_only: bool = False,
    operators: bool = True,
) -> Iterator[Trace]:
    """Record the kernels that this process launches on its GPU inside a `with` block.

    >>> with warpline.capture() as trace:
    ...     model(x)
    >>> warpline.run(trace)

    Import warpline before the program first uses the GPU. Kernels are far slower while they are recorded.

    Args:
        path: A .wlt file that also gets the trace.
        kernel: Record only the kernels whose name matches this regular expression.
        hooks_only: Run no kernel on the CPU first. It is quicker, but misses tensor copies and some instructions.
        operators: Give each kernel of PyTorch the name of its operator.
    """
    library = _library()
    if path is not None and not os.access(
        os.path.dirname(os.path.abspath(path)), os.W_OK
    ):
        raise Error(
            f"{os.fspath(path)}: cannot write in its folder; create it, or choose another"
        )
    if not _capturing.acquire(blocking=False):
        raise Error("a capture is already going on; end it first")
    with ExitStack() as stack:
        stack.callback(_capturing.release)
        trace = Trace("capture")
        server = _core.CaptureServer(os.fsencode(trace._path), kernel, not hooks_only)
        if not library.warpline_attach(server.socket_path()):
            raise Error(
                "this program used the GPU before it imported warpline; "
                "move 'import warpline' to its top, and in a notebook restart the kernel"
            )
        try:
            with ExitStack() as naming:
                if operators:
                    _name_operators(naming)
                yield trace
        finally:
            library.warpline_detach()
            recorded, launched = server.finish()
    if launched == 0:
        raise Error(
            "no kernel was launched inside the 'with' block; check that its data is on the GPU"
        )
    if recorded == 0:
        raise Error(
            f"none of the block's {launched} launches was recorded; check `kernel`, and any warnings above"
        )
    if path is not None:
        trace.save(path)
