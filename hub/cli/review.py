"""An approval request as its decider reads it. Nothing is cut: the decision covers every word."""

import textwrap

from hub.cli import output
from store.jsontext import JsonObject

_HEADING = (
    "title",
    "approvalId",
    "action",
    "status",
    "scope",
    "applicant",
    "deciders",
    "decider",
    "decisionMode",
    "reason",
    "expiresAt",
    "targetIdentity",
)
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show(request: JsonObject, *, err: bool = False) -> None:
    output.details({key: request[key] or None for key in _HEADING}, err=err)
    if "arguments" in request:
        output.say(f"\nArguments of {request['tool']}:", err=err)
        output.arguments(request["arguments"], err=err)
    for item in request["items"]:
        _item(item, err)
    for blocker in request["blockedBy"]:
        why = "Blocked: the {neededBy} needs the {kind} {name}, which is {state}.".format_map(blocker)
        output.say(output.cell(why), colour="yellow", err=err)
    if request["eligibility"]["decisionMode"] == "self":
        output.say(
            "\nThis is your own request. Your decision is recorded as `self`.", colour="yellow", err=err
        )


def show_changes(changes: JsonObject, *, err: bool = False) -> None:
    """The difference between two revisions."""
    if changes["manifest"]["diff"]:
        _diff("manifest", changes["manifest"], err)
    for file in changes["files"]:
        sides = [_size_and_mode(side) for side in (file["before"], file["after"]) if side]
        _diff(f"{output.cell(file['path'])}: {file['change']} ({' -> '.join(sides)})", file, err)


def _item(item: JsonObject, err: bool) -> None:
    changes = item.get("changes")
    against = f", against revision {changes['base']}" if changes and changes["base"] else ""
    heading = (
        f"{item['kind']} {output.cell(item['name'])} ({item['id']}), revision {item['revision']}{against}"
    )
    output.say(f"\n{heading}", err=err)
    output.details({key: value or None for key, value in item.get("explanation", {}).items()}, err=err)
    if item["manifest"] is None:
        output.say("Only its readers and the scope's administrators see its content.", err=err)
    elif item["kind"] == "provider" and not against:
        _provider(item, err)
    elif changes:
        show_changes(changes, err=err)


def _diff(heading: str, part: JsonObject, err: bool) -> None:
    output.say(f"=== {heading}", err=err)
    if part.get("omitted") == "binary":
        output.say("Not text, so it is not shown.", colour="yellow", err=err)
    elif part.get("omitted"):
        output.say(
            "Too large to show here. Read it with: hub asset diff ID --path PATH", colour="yellow", err=err
        )
    for line in part.get("diff", "").split("\n")[:-1]:
        output.say(line, colour=_COLOURS.get(line[0]), err=err)
    if part.get("hiddenCharacters"):
        output.say(f"This adds {part['hiddenCharacters']} hidden characters.", colour="yellow", err=err)


def _size_and_mode(side: JsonObject) -> str:
    return f"{side['size']:,} bytes{', executable' * side['executable']}"


def _provider(item: JsonObject, err: bool) -> None:
    manifest = dict(item["manifest"])
    provides = manifest.pop("provides")  # tools, and any prompts and resources
    if "explanation" in item:
        del manifest["profile"]  # it has just been spelled out
    output.details(manifest | {kind: len(listed) for kind, listed in provides.items()}, err=err)
    for tool in (entry for listed in provides.values() for entry in listed):
        output.say(f"\n  {output.cell(tool.get('name'))}", colour="cyan", err=err)
        output.say(textwrap.indent(str(tool.get("description", "")).strip(), "    "), err=err)
        for key in sorted(tool.keys() - {"name", "description"}):
            output.say(f"    {output.cell(key)}: {output.cell(tool[key])}", colour="bright_black", err=err)
