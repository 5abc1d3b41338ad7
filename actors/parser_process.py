"""A parser's process. It reads pickled jobs until its input ends, and answers each with one line."""

import gc
import pickle
import sys
import traceback
from base64 import b64encode

import outcome

_COLLECT_AFTER = 10_000_000  # parsed JSON has no cycles


def _next_answer() -> outcome.Outcome[object]:
    work, args = pickle.load(sys.stdin.buffer)
    try:
        return outcome.Value(work(*args))
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback is not pickled
        return outcome.Error(error)


if __name__ == "__main__":
    gc.set_threshold(_COLLECT_AFTER)
    while True:
        print(b64encode(pickle.dumps(_next_answer())).decode(), flush=True)
