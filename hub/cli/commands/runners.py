"""Pinning the harnesses that perform runs on this host."""

import os
import shutil
from pathlib import Path

import click

from hub.cli import output
from hub.cli.host import require_own, with_folder
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import Json

runner = click.Group("runner", help="Pin the harnesses that perform runs on this host.")

_existing = click.Path(exists=True, resolve_path=True)


@click.command("runner add")
@click.argument("name")
@click.argument("executable")
@click.option("--harness", required=True, help="claude-code, codex, opencode, pi or circle.")
@click.option("--model", required=True, help="The model's name at its endpoint.")
@click.option(
    "--model-url", required=True, help="The endpoint's base address, as the harness itself takes it."
)
@click.option("--key-env", metavar="NAME", help="The worker's variable that holds the model's key.")
@click.option("--key-file", type=_existing, help="Or the file that does.")
@click.option("--runtime", type=_existing, multiple=True, help="A folder that it needs, such as Node's.")
@click.option("--scope", "scopes", metavar="NAME", multiple=True, help="Who may use it. [default: main]")
@click.option("--timeout", type=float, help="Seconds that a run may take. [default: 1800]")
@click.option("--replace", is_flag=True, help="Pin a runner anew, as after an upgrade.")
@with_folder
def add(
    folder: DataFolder, name: str, executable: str, runtime: tuple[str, ...], replace: bool, **stated: Json
) -> None:
    """Pin EXECUTABLE, as it is now, and a model as the runner NAME."""
    import trio

    from hub import settings
    from hub.harness.running import pinning
    from store.runs import runners

    require_own(folder)
    if name in runners.Runners(folder).names() and not replace:
        raise HubError(Code.STATE_CONFLICT, f"There is a runner {name}. Pass --replace to pin it anew.")
    if (found := shutil.which(executable)) is None:
        raise HubError(Code.INVALID_PAYLOAD, f"{executable} is not a program on this host.")
    path = Path(found).resolve()
    runtime += tuple(str(parent) for parent in path.parents if parent.name == "node_modules")[-1:]
    room = pinning.room_for(str(path), runtime, folder, settings.load(folder.settings, os.environ))
    pinned = {
        "executable": str(path),
        "version": trio.run(pinning.version_of, stated["harness"], str(path), room),
        "sha256": trio.run(pinning.digest_of, str(path)),
        "runtime": runtime,
    }
    given = {key: value for key, value in stated.items() if value is not None}
    runners.Runners(folder).write(name, runners.parse(name, given | pinned))
    output.say(
        f"The runner {name} pins {stated['harness']} {pinned['version']}. Try it with `hub run SKILL`."
    )


@click.command("runner list")
@with_folder
def list_runners(folder: DataFolder) -> None:
    """List this host's runners."""
    from msgspec.structs import asdict

    from store.runs.runners import Runners

    runners = Runners(folder)
    rows = [{"name": name} | asdict(runners.read(name)) for name in runners.names()]
    output.table(rows, {key: key for key in ("name", "harness", "version", "model", "executable")})
