"""A tool's result, readably."""

import click

from hub.cli import output
from hub.cli.session import Session
from store.jsontext import Json, JsonObject


def deliver(session: Session, reply: JsonObject) -> None:
    """Print a call's answer. The command fails if the tool says that it did."""
    session.show(reply, _readable)
    match reply["result"]:
        case {"isError": True}:
            raise click.exceptions.Exit(1)


def _readable(reply: JsonObject) -> None:
    match reply["result"]:
        case {"content": [_, *_] as blocks}:
            for block in blocks:
                _block(block)
        case {"content": [], "structuredContent": value} | value:
            output.as_json(value)
    output.note(f"task {reply['taskId']}, evidence {reply['evidenceId']}")


def _block(block: Json) -> None:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            output.say(text.replace("\r\n", "\n").removesuffix("\n"))
        case {"mimeType": kind, "data": str(encoded)} | {
            "resource": {"mimeType": kind, "blob": str(encoded)}
        }:
            output.say(f"[{output.cell(kind)}, {len(encoded.rstrip('=')) * 3 // 4:,} bytes: see --json]")
        case _:
            output.as_json(block)
