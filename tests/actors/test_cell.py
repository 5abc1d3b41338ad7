import os
import sys

import trio

from actors.runs import cell
from actors.runs.cell import Program, Room
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

PYTHON = os.path.realpath(sys.executable)
ENDS_WITH_ITS_INPUT = """
import socket
with socket.create_connection(("127.0.0.1", 8701)) as feed:
    print(flush=True)
    try:
        feed.recv(1)
    except ConnectionError:
        open("outputs/last", "w").write("words")
"""


async def test_an_interrupted_program_loses_its_input_first_and_may_end_by_itself():
    program = Program([PYTHON, "-ISc", ENDS_WITH_ITS_INPUT], ports=[8701])
    async with cell.open_cell(program, Room((), (), 2**30, 2**20)) as running:
        await running.child.stdout.receive_some()
        with trio.CancelScope() as cancelled:
            cancelled.cancel()
            await running.interrupt(30)
        assert await running.child.wait() == 0
        assert cell.read_outputs(running.workspace, 100) == {"last": b"words"}
