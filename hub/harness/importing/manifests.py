"""Skills, agents, commands and instructions as items with neutral manifests. Nothing is guessed."""

import re
import unicodedata
from collections.abc import Sequence

from hub.harness.adapter import SKILL_ENTRY, Format
from hub.harness.formats.documents import Document, decode_text, read_markdown
from hub.harness.formats.entries import allowed_tools, read_entry
from hub.harness.formats.templates import declared_arguments, runs_shell
from hub.harness.importing.layout import Candidate
from hub.harness.importing.sensitive import find_addresses, find_credential, is_internal
from hub.harness.items import File, Item, Kind, invalid
from hub.harness.paths import join
from store import jsontext
from store.errors import HubError
from store.jsontext import JsonObject

SKILLPACK = "skillpack.json"
MAX_NAME = 64

_NAME = re.compile(rf"\w[\w.-]{{0,{MAX_NAME - 1}}}")
_CUT_BY_COMMENT = re.compile(r"""[^:]*:[ \t]+[^\s"'|>#].*? #""")


def skill_item(candidate: Candidate, files: Sequence[File], plugin: str) -> Item:
    entry = candidate.relative(candidate.entry)
    by_path = {file.path: file for file in files}
    document, warnings = _read(by_path[entry], candidate.adapter.skills, needs_description=True)
    folder, given = candidate.base.rpartition("/")[2], document.text("name")
    name = slug(given if _NAME.fullmatch(given) else folder or given)
    if entry != SKILL_ENTRY:
        warnings.append(f"Harnesses load only {SKILL_ENTRY}, so {entry} is installed under that name.")
    if not given:
        warnings.append(f"It has no name, so it is called {name} after its folder.")
    elif given != name:
        warnings.append(f"Its name {given!r} cannot name a folder, so it is called {name}.")
    elif folder and folder != name:
        warnings.append(f"Its name {name} differs from its folder {folder}.")
    for file in files:
        if file.path != entry and b"\0" not in file.data:
            _refuse_credential(file.data.decode(errors="replace"), labelled=False, of=f"In {file.path},")
    pack = _read_skillpack(by_path.get(SKILLPACK))
    metadata = document.get("metadata")
    version = document.text("version") or (metadata.get("version") if isinstance(metadata, dict) else "")
    fields = {
        "description": document.text("description"),
        "version": pack.get("version") or (version if isinstance(version, str) else ""),
        "entry": entry,
        "folder": folder or name,
        **{key: pack.get(key, []) for key in ("tools", "inputs", "outputs", "triggers")},
        "model": pack.get("model") or document.text("model"),
        "knownCompatible": [],
    }
    return make_item(Kind.SKILL, candidate, plugin, [name], fields, files, warnings)


def agent_item(candidate: Candidate, files: Sequence[File], plugin: str) -> Item:
    form = candidate.adapter.agents
    assert form is not None
    document, warnings = _read(files[0], form, needs_description=True)
    *folders, stem = files[0].path.removesuffix(form.suffix).split("/")
    fields = {
        "description": document.text("description"),
        "entry": files[0].path,
        "tools": allowed_tools(document, form) or [],
        "model": document.text("model"),
    }
    names = [*(folders if form.named_by_file else []), document.text("name") or stem]
    return make_item(Kind.AGENT, candidate, plugin, names, fields, files, warnings)


def command_item(candidate: Candidate, files: Sequence[File], plugin: str) -> Item:
    form = candidate.adapter.commands
    assert form is not None
    document, warnings = _read(files[0], form, needs_description=False)
    if not document.body.strip():
        raise invalid("It has no prompt.")
    named = document.names("arguments") if form.knows("arguments") else []
    fields = {
        "description": document.text("description"),
        "entry": files[0].path,
        "arguments": declared_arguments(document.body, form.syntax, named),
        "argumentHint": document.text("argument-hint"),
    }
    names = files[0].path.removesuffix(form.suffix).split("/")
    return make_item(Kind.COMMAND, candidate, plugin, names, fields, files, warnings)


def instruction_item(candidate: Candidate, files: Sequence[File], plugin: str) -> Item:
    file = files[0]
    text = decode_text(file.data)
    _refuse_credential(text, labelled=True)
    folder, _, file_name = file.path.rpartition("/")
    names = join(candidate.base, file.path).removesuffix(".md").lower().split("/")
    applies = [f"{folder}/**"] if folder else []
    if candidate.adapter.rules and file.path.startswith(f"{candidate.adapter.rules}/"):
        document = read_markdown(file.data)
        one = isinstance(document.get("paths"), str) and "{" in document.text("paths")
        applies = [document.text("paths")] if one else document.names("paths")
        folder, file_name, names = "", file.path, names[1:]
    addresses = find_addresses(text)
    if internal := next(filter(is_internal, addresses), None):
        line = text.count("\n", 0, text.index(internal)) + 1
        raise invalid(
            f"Its line {line} holds the address of a machine in a private network. "
            "Remove it; the hub keeps such addresses in a provider's profile."
        )
    more = f" and {len(addresses) - 20} more" if len(addresses) > 20 else ""
    warnings = [f"Check the addresses in it: {', '.join(addresses[:20])}{more}."] if addresses else []
    fields = {"entry": file.path, "scope": "", "applies": applies, "folder": folder, "fileName": file_name}
    return make_item(Kind.INSTRUCTION, candidate, plugin, names, fields, [file], warnings)


def make_item(
    kind: Kind,
    candidate: Candidate,
    plugin: str,
    names: Sequence[str],
    fields: JsonObject,
    files: Sequence[File] = (),
    warnings: Sequence[str] = (),
) -> Item:
    *namespace, name = map(slug, names)
    manifest = {
        "schema": kind.schema,
        "name": name,
        "plugin": plugin,
        "namespace": namespace,
        "sourceHarness": candidate.adapter.id,
        **fields,
    }
    full_name = ":".join(filter(None, [plugin, *namespace, name]))
    return Item(kind, full_name, manifest, tuple(files), tuple(warnings))


def slug(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", text)).strip("-.")
    if not _NAME.fullmatch(name):
        raise invalid(f"It needs a name of 1 to {MAX_NAME} letters, digits, '-', '_' or '.'.")
    return name


def _read(file: File, form: Format, *, needs_description: bool) -> tuple[Document, list[str]]:
    document = read_entry(file, form)
    _refuse_credential(file.data.decode(), labelled=False)
    if needs_description and not document.text("description"):
        lack = "Its header has no description" if document.fields else "It has no header between --- lines"
        raise invalid(f"{lack}. Harnesses need a description to offer it to the model.")
    warnings = [
        f"`{key}` in its header has {field.flaw.value}, and was read as it was typed."
        for key, field in document.fields.items()
        if field.flaw
    ]
    if "description" in document.fields and _CUT_BY_COMMENT.match(document.fields["description"].source):
        warnings.append(
            "Its description ends at ' #', which starts a YAML comment. Quote it to keep the rest."
        )
    if runs_shell(document.body, form.syntax) or document.get("hooks"):
        warnings.append("It runs shell commands when it is used. Review it as code.")
    if b"CLAUDE_PLUGIN_ROOT" in file.data:
        warnings.append("It refers to CLAUDE_PLUGIN_ROOT, which is not set once it is installed on its own.")
    return document, warnings


def _refuse_credential(text: str, *, labelled: bool, of: str = "Its") -> None:
    if where := find_credential(text, labelled=labelled):
        raise invalid(f"{of} {where}. Remove it; the hub keeps credentials with a provider.")


def _read_skillpack(file: File | None) -> JsonObject:
    try:
        pack = jsontext.decode(decode_text(file.data)) if file else {}
    except HubError as error:
        raise invalid(f"Its {SKILLPACK} cannot be read. {error.message}") from None
    if not isinstance(pack, dict):
        raise invalid(f"Its {SKILLPACK} must hold one JSON object.")
    shapes = {"version": str, "model": str, "tools": list, "triggers": list}
    for key, shape in (shapes | dict.fromkeys(("inputs", "outputs"), (list, dict))).items():
        if key in pack and not isinstance(pack[key], shape):
            raise invalid(f"`{key}` in its {SKILLPACK} must be a {'string' if shape is str else 'list'}.")
    if not all(isinstance(tool, str) for tool in pack.get("tools", [])):
        raise invalid(f"`tools` in its {SKILLPACK} must list tool names.")
    return pack
