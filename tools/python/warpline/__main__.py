"""Starts the warpline program that came with the package."""

import os
import signal
import sys

from . import _injection
from ._files import PROGRAMS


def main() -> None:
    _injection.withdraw()
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAMS / "warpline", ["warpline", *sys.argv[1:]])


if __name__ == "__main__":
    main()
