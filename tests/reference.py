"""Writes docs/reference.md from the code: `python -m tests.reference`."""

from pathlib import Path

import click

from hub.api.openapi import document, summary_of
from hub.api.routes import all_routes
from hub.cli import command_tree
from hub.operations.context import signature_of
from hub.schemas import schema_of
from store.errors import Code

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def commands(group, words):
    for name, command in sorted(group.commands.items()):
        context = click.Context(command)
        if not isinstance(command, click.Group) or command.invoke_without_command:
            arguments = [
                each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)
            ]
            yield f"`{' '.join([*words, name, *arguments])}`", command.get_short_help_str(200)
        if isinstance(command, click.Group):
            yield from commands(command, [*words, name])


def named(schema):
    if "anyOf" in schema:
        return " or ".join(map(named, schema["anyOf"]))
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "items" in schema:
        return f"{named(schema['items'])}[]"
    return f"{named(next(iter(schema['properties'].values())))} by name"


def reply_of(operation):
    if operation is None:
        return "a websocket"
    *_, (media_type, content) = next(iter(operation["responses"].values()))["content"].items()
    data = content.get("schema", {}).get("properties", {}).get("data")
    return named(data) if data else f"`{media_type}`"


def routes():
    described = document(all_routes(), "")["paths"]
    for route in sorted(all_routes(), key=lambda route: (route.path, route.method)):
        signature = signature_of(route.operation)
        request = schema_of(signature.request)
        fields = [
            name if name in request["required"] else f"{name}?"
            for name in request["properties"]
            if name != "scope" and f"{{{name}}}" not in route.path
        ]
        yield (
            f"`{route.method} {route.path}`",
            summary_of(route) + " (no token)" * signature.public,
            ", ".join(fields),
            reply_of(described.get(route.path, {}).get(route.method.lower())),
        )


def page():
    errors = [(f"`{code}`", code.status, code.category, "yes" * code.retryable) for code in Code]
    sections = [
        "# Reference",
        "This page is generated from the code.",
        "## Commands",
        "`--help` on a command gives its options.",
        table(["Command", "Does"], commands(command_tree(), ["hub"])),
        "## Routes",
        "`GET /v1/openapi.json` has each field's type, and each reply under the name that it has here. A named reply\n"
        "comes in `data`, and one with a media type comes bare. A field with `?` may be left out, and so may `scope`.\n"
        "Beside these are `POST /mcp`, the console at `/`, and `GET /healthz`, which needs no token.",
        table(["Route", "Operation", "Fields", "Reply"], routes()),
        "## Errors",
        "A hook that blocks a call gives its own code in place of `HOOK_BLOCKED`.",
        table(["Code", "Status", "Category", "Retryable"], errors),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
