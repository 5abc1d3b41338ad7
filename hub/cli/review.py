"""An approval request as its decider reads it. Nothing is cut: the decision covers every word."""

import textwrap

from hub.cli import output
from store import jsontext
from store.jsontext import JsonObject

_HEADING = ("title", "approvalId", "status", "scope", "applicant", "expiresAt", "targetIdentity")


def show(request: JsonObject, *, err: bool = False) -> None:
    output.details({key: request[key] for key in _HEADING}, err=err)
    for item in request["items"]:
        output.say(f"\n{item['kind']} {output.cell(item['name'])}, revision {item['revision']}", err=err)
        (_provider if item["kind"] == "provider" else _any_item)(item, err)


def _provider(item: JsonObject, err: bool) -> None:
    manifest = dict(item["manifest"])
    provides = manifest.pop("provides")  # tools, and any prompts and resources
    output.details(manifest | {kind: len(listed) for kind, listed in provides.items()}, err=err)
    for tool in (entry for listed in provides.values() for entry in listed):
        output.say(f"\n  {output.cell(tool.get('name'))}", colour="cyan", err=err)
        output.say(textwrap.indent(str(tool.get("description", "")).strip(), "    "), err=err)
        for key in sorted(tool.keys() - {"name", "description"}):
            output.say(f"    {output.cell(key)}: {output.cell(tool[key])}", colour="bright_black", err=err)


def _any_item(item: JsonObject, err: bool) -> None:
    output.say(jsontext.pretty({"manifest": item["manifest"], "files": item["files"]}), err=err)
