"""A simulator of the GPU memory hierarchy.

>>> result = warpline.run("app.cu", config="h100", set={"l2.size": "25MiB"})
>>> result.to_frame()

`run`, `explain`, `sweep` and `compare` do what the commands of those names do. `capture` records a part of this program on
a GPU. docs/python.md is the manual.
"""

from . import _core, _injection
from ._capture import capture
from ._commands import compare, explain, run, sweep
from ._config import Config, presets
from ._files import TRACES, WORKLOADS
from ._inputs import Pattern, Trace
from ._messages import Error
from ._policies import (
    Access,
    AdmissionPolicy,
    CacheShape,
    ReplacementPolicy,
    add_policy,
)
from ._results import Comparison, Explanation, Result, Run, Sweep

__version__: str = _core.version
__all__ = [
    "TRACES",
    "WORKLOADS",
    "Access",
    "AdmissionPolicy",
    "CacheShape",
    "Comparison",
    "Config",
    "Error",
    "Explanation",
    "Pattern",
    "ReplacementPolicy",
    "Result",
    "Run",
    "Sweep",
    "Trace",
    "add_policy",
    "capture",
    "compare",
    "explain",
    "presets",
    "run",
    "sweep",
]

_injection.request()
