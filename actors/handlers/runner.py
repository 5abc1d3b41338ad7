"""Hosts a `python` handler inside the sandbox, with the standard library alone. warm.py has the protocol."""

import json
import os
import runpy
import traceback
from typing import Any

HANDLER = "/handler.py"


def main() -> None:
    with os.fdopen(3, "rb") as events, os.fdopen(4, "w", buffering=1, encoding="ascii") as answers:
        answers.write("=\n")
        try:
            handle = load()
        except BaseException as error:
            answers.write(explain(error))
            return
        answers.write("=\n")
        encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
        for event in events:
            try:
                answer = "=\n" if event == b"\n" else f"={encode(handle(json.loads(event)))}\n"
            except BaseException as error:
                answer = explain(error)
            answers.write(answer)


def load() -> Any:
    handle = runpy.run_path(HANDLER, run_name="handler").get("handle")
    if not callable(handle):
        raise NameError("it must define handle(event)")
    return handle


def explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        os.abort()  # what the handler still holds would starve the next event
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == HANDLER
    ]
    where = f" at line {lines[-1]}" if lines else ""
    return f"!{json.dumps(f'{type(error).__name__}{where}: {error}'[:1000])}\n"


if __name__ == "__main__":
    main()
