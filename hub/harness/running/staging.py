"""Setting a harness up for one run, and reading what it says."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from attrs import evolve, frozen

from actors.runs.cell import HOME, WORKSPACE, Program
from hub.harness.adapter import SKILL_ENTRY
from hub.harness.adapters import adapter_for, headless_for
from hub.harness.connection import SERVER, TOKEN_VARIABLE
from hub.harness.exporting.export import export
from hub.harness.formats.documents import Document, read_markdown
from hub.harness.formats.entries import read_entry
from hub.harness.headless import HUB_PORT, HUB_URL, MODEL_PORT, Answer
from hub.harness.items import File, Item, Kind, Revision
from store.errors import Code, HubError
from store.jsontext import Json
from store.runs.runners import Runner

# What a harness may expand or drop, and what JSON encoders write in different ways.
_UNSTABLE = re.compile(
    r"""<!--(?s:.{0,2000}?)-->|!`[^`\n]*`|[$@]\S*|[\x00-\x1f\x7f"'\\/<>&`{}\u2028\u2029]"""
)


@frozen
class Staged:
    command: Sequence[str]
    files: Sequence[tuple[str, bytes, bool]]
    environment: dict[str, str]
    telltale: str  # a passage that only the skill's body has

    def program(self, token: str) -> Program:
        return Program(
            self.command, self.environment | {TOKEN_VARIABLE: token}, self.files, (MODEL_PORT, HUB_PORT)
        )

    def shows_skill(self, request: bytes) -> bool:
        """Harnesses list skills that they have not loaded, so only its body before the model is proof."""
        return self.telltale.encode() in request or json.dumps(self.telltale)[1:-1].encode() in request


def stage(runner: Runner, skill: Revision, given: str) -> Staged:
    headless, adapter = headless_for(runner.harness), adapter_for(runner.harness)
    exported = export(_as_skill(skill, adapter.id), adapter.id)
    if not exported.files:
        raise HubError(Code.NO_HARNESS_PROJECTION, f"{skill.item.name}: {exported.warnings[0]}")
    entry = exported.files[0]
    document, folder = read_markdown(entry.data), entry.path.split("/")[-2]
    name = folder if adapter.skills.listed_by_folder else document.text("name") or folder
    words = {"<model>": runner.model, "<skill>": name, "<workspace>": WORKSPACE}

    connection = adapter.connection
    server = {connection.url_key: HUB_URL} | connection.entry | headless.server
    configs = {f"{HOME}/{path}": _filled(config, words) for path, config in headless.configs.items()}
    if headless.in_project:
        configs[f"{WORKSPACE}/{connection.config.project[-1]}"] = {connection.servers: {SERVER: server}}
    files = [
        *((f"{WORKSPACE}/{file.path}", file.data, file.executable) for file in exported.files),
        *((path, _written(path, config), False) for path, config in configs.items()),
        (f"{WORKSPACE}/input.json", given.encode(), False),
    ]
    elsewhere = (
        f"{entry.data.decode(errors='replace').removesuffix(document.body)} {document.text('description')}"
    )
    command = [runner.executable, *_filled(headless.arguments, words)]
    return Staged(command, files, dict(headless.environment), _telltale(document.body, elsewhere))


def answer_in(line: bytes, answer: Answer) -> str | None:
    with suppress(ValueError, RecursionError):
        event = json.loads(line)
        if all(_at(event, path) == wanted for path, wanted in answer.when.items()):
            text = _at(event, answer.text)
            return text.encode(errors="replace").decode() if isinstance(text, str) else None
    return None


def _as_skill(revision: Revision, harness: str) -> Revision:
    """No two harnesses start an agent or a command alike, and some cannot. So its prompt is tried as a skill."""
    item = revision.item
    if item.kind is Kind.SKILL:
        return revision
    source, name = adapter_for(item.manifest["sourceHarness"]), f"tried-{item.kind.noun}"
    form = source.agents if item.kind is Kind.AGENT else source.commands
    assert form is not None
    header = {"name": name, "description": f"The {item.kind.noun} {item.name}."}
    entry = File(SKILL_ENTRY, Document({}, read_entry(item.entry, form).body).to_markdown(header))
    manifest = item.manifest | header | {"entry": entry.path, "folder": name, "sourceHarness": harness}
    return evolve(revision, item=Item(Kind.SKILL, item.name, manifest, (entry,)))


def _at(value: Json, path: str) -> Json:
    for key in path.split("."):
        holder = value[-1] if isinstance(value, list) and value else value
        value = holder.get(key) if isinstance(holder, dict) else None
    return value


def _telltale(body: str, elsewhere: str) -> str:
    passages = sorted((passage.strip()[:200] for passage in _UNSTABLE.split(body)), key=len, reverse=True)
    if found := next((passage for passage in passages if passage not in elsewhere), None):
        return found
    message = "The skill's body says nothing beyond its header, so a run could not be seen to load it."
    raise HubError(Code.SKILLPACK_CHECK_FAILED, message)


def _filled(value: Any, words: dict[str, str]) -> Any:
    match value:
        case str():
            return re.sub("|".join(words), lambda found: words[found[0]], value)
        case dict():
            return {_filled(key, words): _filled(item, words) for key, item in value.items()}
        case list() | tuple():
            return [_filled(item, words) for item in value]
    return value


def _written(path: str, config: dict[str, Any]) -> bytes:
    return (tomlkit.dumps(config) if path.endswith(".toml") else json.dumps(config)).encode()
