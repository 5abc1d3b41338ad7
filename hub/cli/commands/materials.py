"""Uploading originals; finding, reading and citing materials."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import click

from hub.cli import output, progress
from hub.cli.output import Columns
from hub.cli.session import Session, runs_alone, with_session
from hub.client.materials import Materials
from store.errors import Code, HubError
from store.jsontext import JsonObject

_private_option = click.option("--private", is_flag=True, help="For you alone, not for the whole scope.")
_sha_option = click.option("--sha256", metavar="HEX", help="The bytes that you mean, where an id was reused.")


def _paged(command: Callable[..., Any]) -> Callable[..., Any]:
    kinds = click.Choice(["original", "evidence", "artifact", "claim", "snapshot"])
    command = click.option("--cursor", help="Where the last page ended.")(command)
    command = click.option("--limit", type=int, help="The size of a page, up to 100. [default: 50]")(command)
    command = click.option("--source", metavar="ID", help="Every revision of this source.")(command)
    return click.option("--kind", type=kinds, help="Only materials of this kind.")(command)


@click.command("upload")
@click.argument("file", type=click.File("rb"))
@click.option("--name", help="The source that this is a revision of. [default: the file's name]")
@click.option("--media-type", metavar="TYPE", help="[default: what the name's ending suggests]")
@click.option("--propose", is_flag=True, help="Also ask for its approval, which hooks need.")
@_private_option
@with_session
def upload(
    session: Session, file: BinaryIO, name: str | None, media_type: str | None, propose: bool, private: bool
) -> None:
    """Keep a file as an original. With - as FILE, read stdin."""
    if propose and private:
        raise click.UsageError("Reviewers cannot read a private original. Give --propose or --private.")
    if name is None and file is sys.stdin.buffer:
        raise click.UsageError("What comes from stdin needs a --name.")
    name, client = Path(file.name).name if name is None else name, Materials(session.client)
    limit = client.max_upload_bytes()
    if len(content := file.read(limit + 1)) > limit:
        raise HubError(Code.BODY_TOO_LARGE, f"{name} is larger than this hub's limit of {limit:,} bytes.")
    with progress.working(f"Uploading {name}") as advance:
        reply = client.upload(name, content, media_type=media_type, private=private, progress=advance)
    text = f"{reply['id']} is revision {reply['revision']} of {name}{', as before' * reply['deduplicated']}."
    if propose:
        reply["proposal"] = client.propose(reply["id"])
        text += f"\n{_awaiting(reply['proposal'])}"
    session.report(reply, text)
    if reply["search"] == "not-utf-8":
        output.note("It is not UTF-8 text, so search finds only its name.")


@click.group("materials", invoke_without_command=True)
@with_session
def materials(session: Session) -> None:
    """Find, read and cite materials. Alone, it lists the newest."""
    if runs_alone(session):
        _list(session)


@click.command("materials list")
@_paged
@click.option("--task", metavar="ID", help="Only what this task brought in.")
@with_session
def list_materials(session: Session, **filters: Any) -> None:
    """List the materials that you may read, newest first."""
    _list(session, **filters)


@click.command("materials search")
@click.argument("words", nargs=-1, required=True)
@_paged
@with_session
def search(session: Session, words: tuple[str, ...], **filters: Any) -> None:
    """Find the originals and published claims that hold all of the words."""
    page = Materials(session.client).search(" ".join(words), **filters)
    _show_page(session, page, {"id": "id", "name": "name", "excerpt": "excerpt"}, "Nothing was found.")
    if page["indexing"]:
        output.note(f"Large originals that are still being indexed: {page['indexing']}.")


@click.command("materials show")
@click.argument("material_id", metavar="ID")
@_sha_option
@with_session
def show(session: Session, material_id: str, sha256: str | None) -> None:
    """Show a material's record."""
    session.details(Materials(session.client).show(material_id, sha256))


@click.command("materials download")
@click.argument("material_id", metavar="ID")
@click.option(
    "--output", "-o", "path", type=click.Path(dir_okay=False, path_type=Path), help="[default: stdout]"
)
@click.option("--force", is_flag=True, help="Replace a file that exists.")
@_sha_option
@with_session
def download(session: Session, material_id: str, path: Path | None, force: bool, sha256: str | None) -> None:
    """Get a material's bytes, checked against their SHA-256."""
    if session.json and path is None:
        raise click.UsageError("With --json, the bytes need an --output.")
    if path and path.exists() and not force:
        raise HubError(Code.STATE_CONFLICT, f"{path} exists. Choose another name, or pass --force.")
    client = Materials(session.client)
    material = client.show(material_id, sha256)
    with progress.working(f"Downloading {material['name']}") as advance:
        content = client.download(material_id, material["sha256"], advance)
    if path:
        with click.open_file(path, "wb", atomic=True) as file:
            file.write(content)
        session.report(material, f"Wrote {len(content):,} bytes to {path}.")
    else:
        output.as_bytes(content)


@click.command("materials claim")
@click.argument("statement")
@click.option(
    "--cite", "cites", metavar="ID", multiple=True, required=True, help="A material that it rests on."
)
@click.option(
    "--origin", type=click.Choice(["person", "script", "model"]), required=True, help="Who concluded it."
)
@click.option("--share", is_flag=True, help="Open the private materials that it cites to the whole scope.")
@with_session
def claim(session: Session, statement: str, cites: tuple[str, ...], origin: str, share: bool) -> None:
    """Propose a statement as the team's knowledge."""
    reply = Materials(session.client).claim(statement, origin, cites, share=share)
    session.report(reply, f"The claim is {reply['id']}.\n{_awaiting(reply)}")


@click.command("materials snapshot")
@click.argument("name")
@click.argument("items", metavar="ID...", nargs=-1, required=True)
@_private_option
@with_session
def snapshot(session: Session, name: str, items: tuple[str, ...], private: bool) -> None:
    """Freeze a list of materials under one digest."""
    session.details(Materials(session.client).snapshot(name, items, private=private))


def _list(session: Session, **filters: Any) -> None:
    columns = {key: key for key in ("id", "kind", "size", "private", "name")}
    _show_page(
        session, Materials(session.client).list(**filters), columns, "No materials. Run `hub upload FILE`."
    )


def _show_page(session: Session, page: JsonObject, columns: Columns, empty: str) -> None:
    session.show(page, lambda _: session.table(page["items"], columns, empty=empty))
    if page["hasMore"] and not session.json:
        output.note(f"There are more. Add --cursor {page['cursor']}.")


def _awaiting(proposal: JsonObject) -> str:
    if proposal["deduplicated"]:
        return f"It was proposed before, as {proposal['approvalId']}."
    return f"It waits for approval. An administrator runs `hub approve {proposal['approvalId']}`."
