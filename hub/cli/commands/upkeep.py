"""Backing a data folder up, and checking it. Both work while its hub is serving."""

from pathlib import Path

import click

from hub.cli import output, progress
from hub.cli.host import with_folder
from store.errors import Code, HubError
from store.folder import DataFolder

json_option = click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")


@click.command("backup")
@click.argument("destination", metavar="DEST", type=click.Path(path_type=Path))
@click.option("--with-vault-key", is_flag=True, help="Include the key that opens the stored credentials.")
@json_option
@with_folder
def backup(folder: DataFolder, destination: Path, with_vault_key: bool, as_json: bool) -> None:
    """Copy the hub into a new folder, which `hub serve --data DEST` opens."""
    from actors.writer import wall_clock
    from store.upkeep import backups

    with progress.working("Copying") as advance:
        taken = backups.take(
            folder, destination.absolute(), wall_clock(), advance, with_vault_key=with_vault_key
        )
    if as_json:
        output.as_json(taken)
    else:
        output.say(f"Backed up {taken['bytes']:,} bytes to {taken['path']}.")
    if with_vault_key:
        output.note("It includes the vault key, so whoever can read it can read every credential.")
    else:
        output.note(f"The vault key was left out. Keep {folder.vault_key} apart, or use --with-vault-key.")
    if taken["damaged"]:
        message = f"{len(taken['damaged'])} damaged blobs were left out of the backup. Run `hub verify`."
        raise HubError(Code.SOURCE_HASH_MISMATCH, message)


@click.command("verify")
@json_option
@with_folder
def verify(folder: DataFolder, as_json: bool) -> None:
    """Check the database, every stored SHA-256 and every reference."""
    from store.upkeep import verifying

    with progress.working("Verifying") as advance:
        found = verifying.verify(folder, advance)
    if as_json:
        output.as_json(found)
    else:
        whole = "All is whole: {tasks:,} tasks, {revisions:,} revisions and {blobs:,} blobs."
        for line in found["problems"] or [whole.format_map(found)]:
            output.say(line)
    if found["problems"]:
        raise HubError(
            Code.SOURCE_HASH_MISMATCH, f"{folder.path} is damaged. Restore what is named from a backup."
        )
