"""Running a hub to look at."""

import secrets
from contextlib import nullcontext
from pathlib import Path

import click

from hub.cli import output
from store.errors import Code, HubError
from store.folder import DataFolder


@click.command("demo")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="An empty folder to keep it in. [default: a temporary one, removed at the end]",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Its port. [default: any free one]")
def demo(data: Path | None, port: int) -> None:
    """Run a throw-away hub on this machine, with accounts, tools, calls and a skill that waits for approval."""
    from tempfile import TemporaryDirectory

    import trio

    if data and data.exists() and any(data.iterdir()):
        raise HubError(Code.INVALID_PAYLOAD, f"{data} is not empty, and the demo never touches a real hub.")
    with nullcontext(str(data)) if data else TemporaryDirectory(prefix="hub-demo-") as place:
        trio.run(_run, DataFolder(Path(place).absolute()), port)


async def _run(folder: DataFolder, port: int) -> None:
    import logging

    import trio

    from hub import logs, server
    from hub.demo import furnish
    from hub.settings import Settings

    password = secrets.token_hex(8)

    async def open_doors(url: str) -> None:
        await trio.to_thread.run_sync(furnish, folder, url, password)
        logs.configure()
        output.say(
            f"The demo is at {url}\n"
            f"Sign in as admin, reviewer or member. The password of each is {password}\n"
            "A skill waits for approval. Stop the demo with Ctrl-C."
        )

    logs.configure(logging.ERROR)  # one of the calls that furnish it fails on purpose
    async with trio.open_nursery() as nursery:
        settings = Settings(bind=f"127.0.0.1:{port}")
        await server.run(folder, settings, password, lambda url, _: nursery.start_soon(open_doors, url))
