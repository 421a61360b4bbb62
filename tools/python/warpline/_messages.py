"""What warpline has to say beside its results."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """A fault in an input or an option. The text is the one that the warpline program prints.

    Where only a part failed, such as one point of a sweep, `result` holds the rest.
    """

    __module__ = "warpline"
    result: Result | None = None


def log(text: str) -> None:
    is_news = not text.startswith(("warning:", "error:"))
    level = logging.INFO if is_news else logging.WARNING
    logging.getLogger("warpline").log(level, "warpline: %s", text)


def show_output(output: bytes) -> None:
    sys.stderr.write(output.decode(errors="replace"))
