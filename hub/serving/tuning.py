"""Settings of the interpreter and the allocator that suit a server, made once it has started."""

import ctypes
import gc
import os
import sys

from hub.settings import MIB

# Calls leave no cycles, so the first number is above what those in flight hold. A full collection walks every
# pinned tool and open stream, so it is rare.
_COLLECT_AFTER = (10_000, 10, 20)
_THREAD_TURN_SECONDS = 0.0002
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    gc.freeze()  # what start-up built is there to stay, so collections need not walk it
    gc.set_threshold(*_COLLECT_AFTER)
    # The loop gives up the interpreter dozens of times a call, and a busy thread keeps it so long.
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    os.environ["PYTHONSAFEPATH"] = "1"  # or a parser's process would import from the working folder
    # Left to itself, glibc keeps for good the gigabyte that a burst of large results has used.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 4 * MIB)
        mallopt(_M_TRIM_THRESHOLD, 16 * MIB)
