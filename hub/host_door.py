"""The door for host commands: a Unix socket in the data folder, or the folder itself while no hub runs.

A connection carries one JSON request up to its end of file, and then one envelope back.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import trio

from hub import web
from hub.operations.context import signature_of
from hub.operations.host import OPERATIONS, Host
from hub.wiring import open_writer
from store import jsontext, shapes
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import Json

# It is bound and reached from inside the folder, since a socket's whole path may have only about 100 bytes.
_SOCKET = "host.sock"


async def serve(
    host: Host, stopping: trio.Event, task_status: trio.TaskStatus[Any] = trio.TASK_STATUS_IGNORED
) -> None:
    async def converse(stream: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError):
            await stream.send_all(await _answer(host, await _read(stream)))

    path = host.db.folder.path / _SOCKET
    path.unlink(missing_ok=True)  # left by a crash: this process holds the folder's lock
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            with _inside(path.parent):
                listener.bind(_SOCKET)
            path.chmod(0o600)
            listener.listen()
            listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(listener))]
            async with trio.open_nursery() as nursery:
                await nursery.start(trio.serve_listeners, converse, listeners)
                task_status.started()
                await stopping.wait()
                nursery.cancel_scope.cancel()
    finally:
        path.unlink(missing_ok=True)


async def ask(folder: DataFolder, operation: str, fields: Json) -> Json:
    if not folder.database.exists():
        raise HubError(
            Code.TARGET_NOT_FOUND, f"There is no hub in {folder.path}. Name its folder with --data."
        )
    request = jsontext.encode([operation, fields])
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with _inside(folder.path):
                connection.connect(_SOCKET)
        except (FileNotFoundError, ConnectionRefusedError):
            async with open_writer(folder) as (writer, db):
                answer = await _answer(Host(writer, db), request)
        else:
            stream = trio.SocketStream(trio.socket.from_stdlib_socket(connection))
            await stream.send_all(request)
            await stream.send_eof()
            answer = await _read(stream)
    if not answer:
        raise HubError(Code.SOURCE_UNREACHABLE, "The hub stopped before it answered. Run the command again.")
    reply = jsontext.decode(answer, 4 * jsontext.MAX_DEPTH)
    if "error" in reply:
        raise HubError.from_json(reply["error"])
    return reply["data"]


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        with suppress(PermissionError):  # sudo starts the hub's user in a folder that it may not enter
            os.chdir(before)


async def _read(stream: trio.SocketStream) -> bytes:
    return b"".join([chunk async for chunk in stream])


async def _answer(host: Host, request: bytes) -> bytes:
    try:
        name, fields = jsontext.decode(request)
        operation = OPERATIONS[name]
        reply = await operation(host, shapes.parse(signature_of(operation).request, fields))
        return jsontext.encode({"data": reply})
    except Exception as error:
        return jsontext.encode({"error": web.as_refusal(error).to_json()})
