"""The command line."""

import os
from pathlib import Path

import click
import platformdirs


@click.group()
def main() -> None:
    """The hub."""


@main.command()
@click.option(
    "--data", envvar="HUB_DATA", type=click.Path(path_type=Path), default=platformdirs.user_data_path("hub")
)
@click.option("--bind")
def serve(data: Path, bind: str | None) -> None:
    """Run the hub."""
    import trio

    from hub import logs, server, settings
    from store.folder import DataFolder

    def announce(url: str, password: str | None) -> None:
        click.echo(f"The hub is listening on {url}")
        if password:
            click.echo(f"Sign in as admin with this password, which is shown only once: {password}")

    logs.configure()
    folder = DataFolder(data.absolute())
    chosen = settings.load(folder.settings, {**os.environ, **({"HUB_BIND": bind} if bind else {})})
    trio.run(server.run, folder, chosen, os.environ.get("HUB_ADMIN_PASSWORD"), announce)
