"""Cache policies that are written in Python. Their methods are those of the C++ interfaces."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from . import _core
from ._jobs import no_job_running
from ._messages import Error


class CacheShape(NamedTuple):
    """One SM's L1, or one slice of a cache that SMs share. Each has its own policy object."""

    sets: int
    ways: int
    seed: int  # differs from cache to cache
    line_size: int


class Access(NamedTuple):
    """One lookup in a cache."""

    line: int  # the address of its first byte
    sectors: int  # bit n is the n-th 32 bytes of the line
    kind: str  # "read", "write", "atomic", "prefetch", "victim" or "copy"
    pc: int | None  # of the instruction; a copy has none
    source_line: int  # 0 if it is not known
    sm: int
    warp: int  # its place among those of its SM
    part: int  # which of the instruction's lines this is
    cycle: float


class ReplacementPolicy(ABC):
    """Chooses which line leaves a full set. The cache fills empty ways and honours eviction hints by itself."""

    def __init__(self, shape: CacheShape) -> None:
        self.shape = shape

    def looking_up(self, access: Access) -> None:
        """Comes before each of the other calls, with the lookup that causes it."""

    def filled(self, set: int, way: int) -> None:
        """A line has come into this way."""

    def hit(self, set: int, way: int) -> None:
        """The line in this way was used."""

    @abstractmethod
    def victim(self, set: int) -> int:
        """Return the way whose line must leave."""


class AdmissionPolicy(ABC):
    """Decides which lines a cache keeps. An access that it refuses bypasses the cache."""

    def __init__(self, shape: CacheShape) -> None:
        self.shape = shape

    @abstractmethod
    def admits(self, access: Access) -> bool:
        """Return whether an absent line comes in. Atomics and copies from the host are admitted without asking."""

    def keeps(self, access: Access) -> bool:
        """Return whether a clean line stays after a read has hit it."""
        return True

    def evicted(self, line: int) -> None:
        """A line has left to make room."""


_BUILT_IN = {*_core.replacement_policy_names(), *_core.admission_policy_names()}
# The engine holds no reference to them.
_added: list[tuple[str, type]] = []


def add_policy(name: str, policy: type[ReplacementPolicy | AdmissionPolicy]) -> None:
    """Make `name` a value of every cache's key `replacement` or `admission`, according to the class.

    >>> add_policy("mru", MostRecentlyUsed)
    >>> sweep("app.wlt", vary={"l2.replacement": ["lru", "mru"]})

    Adding a name again replaces its class. An exception in a method ends the simulation and reaches its caller.
    """
    if not isinstance(policy, type) or not issubclass(
        policy, (ReplacementPolicy, AdmissionPolicy)
    ):
        raise TypeError(
            "give a class that derives from warpline.ReplacementPolicy or warpline.AdmissionPolicy"
        )
    if not re.fullmatch("[a-z][a-z0-9_]*", name) or name in _BUILT_IN:
        raise Error(
            f"a policy cannot be named '{name}'; use lower-case letters, digits and _, and no built-in name"
        )
    with no_job_running():
        _added.append((name, policy))
        if issubclass(policy, ReplacementPolicy):
            sees_accesses = policy.looking_up is not ReplacementPolicy.looking_up
            _core.add_replacement_policy(name, policy, sees_accesses)
        else:
            _core.add_admission_policy(name, policy)


def names_a_python_policy(words: Iterable[str]) -> bool:
    used = set(re.findall(r"\w+", " ".join(words).lower()))
    return any(name in used for name, _ in _added)
