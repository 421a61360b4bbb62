"""The program's commands as functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, Union

from . import _words
from ._config import Config
from ._inputs import PathName, as_file, without_held_folders
from ._jobs import answer_of, new_job
from ._messages import Error
from ._policies import names_a_python_policy
from ._results import Comparison, Explanation, Result, Run, Sweep

if TYPE_CHECKING:
    from numpy.typing import NDArray

Input = Union[PathName, "NDArray[Any]"]
_SWITCHES = {
    "all",
    "cold",
    "compile",
    "details",
    "miss_classes",
    "miss_curves",
    "salvage",
    "sample",
    "shared",
    "warm",
    "working_sets",
}
_Kind = TypeVar("_Kind", bound=Result)


def _call(
    kind: type[_Kind], command: str, inputs: Sequence[Input], given: dict[str, Any]
) -> _Kind:
    """`given` holds a function's keyword arguments, which are named after the options."""
    job = new_job()
    files = [
        as_file(source, str(number) if len(inputs) > 1 else "")
        for number, source in enumerate(inputs, 1)
    ]
    words = [_words.operand(file) for file in files]
    if isinstance(given["config"], Config):
        words += given.pop("config")._words()
    elif isinstance(given["config"], Mapping):
        raise TypeError(
            "config takes a name, a file or a Config; give keys as set={...}"
        )
    given.update({name: bool(given[name]) for name in _SWITCHES & given.keys()})
    given["data"] = {
        name: _words.held(job, f"<{name}>", data)
        for name, data in (given["data"] or {}).items()
    }
    given["vary"] = {
        name: _words.variation(job, name, values)
        for name, values in (given.get("vary") or {}).items()
    }
    given["no_fixes"] = not given.pop("fixes", True)
    given["arg"] = given.pop("args")
    given["source"] = given.pop("sources")
    words += _words.options(**given)
    # More threads would only wait for the interpreter's lock.
    if given["jobs"] is None and names_a_python_policy(words[len(files) :]):
        words.append("--jobs=1")

    try:
        answer = answer_of(job, command, words)
    except Error as error:
        raise Error(without_held_folders(str(error), files)) from None
    result = kind(answer, files)
    if answer.failure:
        failure = Error(
            without_held_folders(answer.failure.decode(errors="replace"), files)
        )
        failure.result = result
        raise failure
    return result


def run(
    input: Input,
    *,
    config: PathName | Config | None = None,
    set: Mapping[str, object] | None = None,
    define: Mapping[str, object] | None = None,
    data: Mapping[str, Any] | None = None,
    kernel: str | None = None,
    range: str | None = None,
    mark: Mapping[str, str] | None = None,
    cold: bool = False,
    sample: bool = False,
    sample_blocks: int | None = None,
    miss_classes: bool = False,
    working_sets: bool = False,
    miss_curves: bool = False,
    fixes: bool = True,
    top: int | None = None,
    all: bool = False,
    html: PathName | None = None,
    salvage: bool = False,
    compile: bool = False,
    sources: Sequence[PathName] = (),
    nvcc: Sequence[str] = (),
    args: Sequence[object] = (),
    jobs: int | None = None,
) -> Run:
    """Simulate a CUDA program, a pattern or a trace.

    Args:
        input: A path, a Pattern or its text, a Trace, or a NumPy array of addresses.
        config: A preset's name, a config file or a Config. The default is the GPU of a trace, else "h100".
        set: Keys of the config to change, as {"l2.size": "25MiB"}.
        define: Values for a pattern's constants, or a program's macros.
        data: Contents for a pattern's arrays by name: NumPy arrays, SciPy's sparse matrices, or files of either.
        kernel: Take only the kernels whose name matches this regular expression.
        range: Take only the launches in an NVTX range or operator that matches.
        mark: How to cache an array or a line, as {"table": "streaming"}.
        cold: Empty L2 before each kernel.
        sample: Estimate each large kernel from some of its blocks; `sample_blocks` says from about how many.
        miss_classes: Also say why reads miss.
        working_sets: Also give the bytes of each array that a kernel touches, and leaves in L2.
        miss_curves: Also give the misses of L1 and L2 at every size.
        fixes: Whether to try fixes for a program's summary and for the page.
        top: The rows in each list of the text.
        all: Let the text report every launch, and not only the top kernels.
        html: A file for the full page, with pictures and advice.
        salvage: Take the whole kernels of a damaged trace.
        compile: Send a pattern through nvcc, as a program with a main is.
        sources: More files to compile with a program.
        nvcc: Flags for nvcc.
        args: The program's arguments.
        jobs: The threads to use. No result depends on it.
    """
    given = dict(locals())
    return _call(Run, "run", [given.pop("input")], given)


def explain(
    input: Input,
    *,
    line: int | str | None = None,
    pc: int | None = None,
    top: int | None = None,
    gpus: Sequence[PathName] | None = None,
    fixes: bool = True,
    type: str | None = None,
    block: int | Sequence[int] | None = None,
    grid: int | Sequence[int] | None = None,
    shared: bool = False,
    config: PathName | Config | None = None,
    set: Mapping[str, object] | None = None,
    define: Mapping[str, object] | None = None,
    data: Mapping[str, Any] | None = None,
    kernel: str | None = None,
    range: str | None = None,
    salvage: bool = False,
    compile: bool = False,
    sources: Sequence[PathName] = (),
    nvcc: Sequence[str] = (),
    args: Sequence[object] = (),
    jobs: int | None = None,
) -> Explanation:
    """Draw the costliest accesses, say what they waste, and try fixes.

    Args:
        input: What `run` takes, or an index expression such as "a[threadIdx.x * 2]".
        line: Take only the instructions of this source line, as 12 or "kernel.cu:12".
        pc: Take only the instruction at this address.
        top: The instructions to draw for each kernel.
        gpus: Presets or config files to set side by side.
        fixes: Whether to try fixes, each of which is another simulation.
        type: An expression's element type.
        block: An expression's threads in a block, as 256 or (16, 16).
        grid: An expression's blocks.
        shared: An expression's arrays are in shared memory.

    The other arguments are those of `run`.
    """
    given = dict(locals())
    for name in ("gpus", "block", "grid"):
        if given[name] is not None:
            given[name] = _words.text_of(given[name])
    return _call(Explanation, "explain", [given.pop("input")], given)


def sweep(
    input: Input | list[Input] | tuple[Input, ...] = (),
    *,
    vary: Mapping[str, Any] | None = None,
    suite: PathName | Sequence[PathName] = (),
    baseline: Mapping[str, object] | None = None,
    metric: str | Sequence[str] = (),
    out: PathName | None = None,
    config: PathName | Config | None = None,
    set: Mapping[str, object] | None = None,
    define: Mapping[str, object] | None = None,
    data: Mapping[str, Any] | None = None,
    kernel: str | None = None,
    range: str | None = None,
    mark: Mapping[str, str] | None = None,
    cold: bool = False,
    sample: bool = False,
    salvage: bool = False,
    compile: bool = False,
    sources: Sequence[PathName] = (),
    nvcc: Sequence[str] = (),
    args: Sequence[object] = (),
    jobs: int | None = None,
) -> Sweep:
    """Run each input with every combination of the varied values.

    If some points fail, the others still run, and the Error's `result` holds them.

    Args:
        input: What `run` takes, a list of those, or a study file.
        vary: Values for config keys, constants, "config" or "mark.TARGET": a list, or a range as "8MiB..64MiB:x2".
            "data.NAME" takes arrays or matrices, as a list or as a dictionary from their labels.
        suite: A folder whose programs, patterns and traces are each an input.
        baseline: The values that changes are measured from.
        metric: The columns to tabulate and chart, such as "time".
        out: A folder that keeps each point as it ends, so that a later sweep runs only those that it lacks.
        jobs: The points to run at once.

    The other arguments are those of `run`.
    """
    given = dict(locals())
    del given["input"]
    return _call(
        Sweep, "sweep", input if isinstance(input, (list, tuple)) else [input], given
    )


def compare(
    input: Input,
    counters: PathName,
    *,
    tolerance: float | Mapping[str, float] | None = None,
    only: str | Sequence[str] = (),
    warm: bool = False,
    details: bool = False,
    config: PathName | Config | None = None,
    set: Mapping[str, object] | None = None,
    define: Mapping[str, object] | None = None,
    data: Mapping[str, Any] | None = None,
    kernel: str | None = None,
    salvage: bool = False,
    compile: bool = False,
    sources: Sequence[PathName] = (),
    nvcc: Sequence[str] = (),
    args: Sequence[object] = (),
    jobs: int | None = None,
) -> Comparison:
    """Set predictions beside a GPU's own counters.

    Args:
        input: What `run` takes, or a folder of inputs.
        counters: The output of ncu or nvprof, a .ncu-rep file, or a table with a row for each input.
        tolerance: The limit on every mean error, or limits by name, as {"cycles": 15}. It decides `passed`.
        only: Take only the inputs with this in their name.
        warm: Keep L2's contents between kernels. Nsight Compute empties it by default.
        details: Let the text show every metric of every kernel.

    The other arguments are those of `run`.
    """
    given = dict(locals())
    return _call(
        Comparison, "compare", [given.pop("input"), given.pop("counters")], given
    )
