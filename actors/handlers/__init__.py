"""Running hook handlers: small scripts that judge one event each, sealed off from the host.

A handler gets the event, `{event, binding, subject}`, and gives exactly one of two verdicts, of up to 64 KiB:

    {"decision": "pass"}
    {"decision": "block", "code": "UPPER_SNAKE_CASE", "facts": {...}}

`shell`
    A POSIX `sh` script, started anew for each event. It reads the event as one line of JSON on stdin, prints
    the verdict and nothing else on stdout, and exits with 0. It can run the programs in /usr/bin.
`python`
    A module that defines `handle(event)` and returns the verdict as a dict. It can import the standard
    library. Integers keep every digit.
`ts`
    A TypeScript module, run by Deno, whose default export takes the event and returns the verdict or a
    promise of it. An integer too large for a `number` arrives as a `bigint`, and may be returned as one.

`python` and `ts` handlers stay loaded and judge one event after another; what they print is ignored. A
verdict must depend on its event alone, because processes come and go and an event may be judged twice.

A handler has no network, none of the hub's environment, and no files but the system's programs and a small
/tmp of its own. Time is limited for each event, and memory for each process. Whatever is not a verdict is
HOOK_FAILED, and a host that cannot seal a handler in gives SANDBOX_UNAVAILABLE.
"""

from actors.handlers.contract import Block, Handler, Pass, Verdict
from actors.handlers.pool import Handlers

__all__ = ["Block", "Handler", "Handlers", "Pass", "Verdict"]
