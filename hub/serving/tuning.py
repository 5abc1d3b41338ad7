"""Settings of the interpreter and the allocator that suit a server, made once it has started."""

import ctypes
import gc
import sys

from hub.settings import MIB

# Calls leave no cycles, so the first threshold is more objects than the calls in flight hold. The last makes a
# full collection rare, since that walks every pinned tool and open stream.
_COLLECT_AFTER = (10_000, 10, 20)
_THREAD_TURN_SECONDS = 0.0002
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    gc.freeze()  # what start-up built is there to stay, so collections need not walk it
    gc.set_threshold(*_COLLECT_AFTER)
    # The loop gives up the interpreter's lock dozens of times a call. A busy thread must hand it back soon.
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    # Left to itself, glibc keeps for good the gigabyte that a burst of large results has used.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 4 * MIB)
        mallopt(_M_TRIM_THRESHOLD, 16 * MIB)
