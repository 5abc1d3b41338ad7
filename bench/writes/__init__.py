"""Everything that changes a hub or carries a large body: by the label of its door, what makes its fields."""

from collections.abc import Iterator

import click

from bench import reads
from bench.props import at
from bench.writes import assets, people, sized, work
from hub.cli import command_tree
from hub.mcp.control import CONTROLS

SIZED = sized.REQUESTS
WRITES = {
    label: prepare
    for part in (sized, people, assets, work)
    for label, prepare in part.REQUESTS.items()
    if not label.startswith("GET")
}
# These read the whole store.
UPKEEP = at(lambda p: {"_folder": p.stage.scratch("backup")}, "hub backup {_folder}/copy", "hub verify")
EXCUSED = {
    "hub serve": "The scenario `scale` times a start.",
    "hub demo": "It never ends.",
    "hub watch": "It never ends.",
    "hub worker": "It never ends; the routes that it uses are timed.",
    "hub call": "The scenario `payloads` times it.",
    "hub run": "It needs a harness; the scenario `runs` times a run.",
    "hub runner add": "It needs a harness, and opens no store.",
}


def untimed() -> list[str]:
    """The routes, forms, control tools and commands that no scenario times and nothing excuses."""
    timed = {label.partition("?")[0] for label in WRITES}
    timed |= {label.replace("tools/call", "MCP") for label in reads.METHODS}
    commands = [
        f"{label} " for label in (*WRITES, *UPKEEP, *(f"hub {command}" for command in reads.COMMANDS))
    ]
    doors = [
        *(f"POST {path}" for path in (*reads.routes("POST"), *reads.pages("POST"))),
        *(f"MCP {tool}" for tool in CONTROLS),
    ]
    return [door for door in doors if door not in timed] + [
        command
        for command in _commands("hub", command_tree())
        if command not in EXCUSED and not any(label.startswith(f"{command} ") for label in commands)
    ]


def _commands(path: str, command: click.Command) -> Iterator[str]:
    if command.callback:
        yield path
    for word, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield from _commands(f"{path} {word}", inner)
