"""Running the hub."""

import os
import shlex
import sys
from importlib import import_module

import click

from hub.cli import output
from hub.cli.host import warn_if_unsandboxed, with_folder
from hub.client.address import DEFAULT_URL
from store.folder import DataFolder


@click.command("serve")
@with_folder
@click.option("--bind", metavar="HOST:PORT", help="Where to listen. [default: 127.0.0.1:8420]")
def serve(folder: DataFolder, bind: str | None) -> None:
    """Run the hub.

    On an empty folder it creates the administrator `admin`, whose password is HUB_ADMIN_PASSWORD, or else is
    generated and shown once.
    """
    _import_structlog_without_rich()
    import trio

    from hub import logs, server, settings

    source = click.get_current_context().get_parameter_source("folder")
    data = "" if source is click.core.ParameterSource.DEFAULT else f" --data {shlex.quote(str(folder.path))}"

    def announce(url: str, password: str | None) -> None:
        lines = [f"The hub is listening on {url}", f"Its data is in {folder.path}"]
        if password:
            lines += ["", f"Sign in as admin with this password, which is shown only once: {password}"]
        lines += [
            "",
            "Next, in another terminal:",
            "  hub login admin" + ("" if url == DEFAULT_URL else f" --url {url}"),
            f"  hub provider add NAME{data} -- COMMAND...",
            "  hub tools",
        ]
        output.say("\n".join(lines))
        warn_if_unsandboxed()

    logs.configure()
    chosen = settings.load(folder.settings, {**os.environ, **({"HUB_BIND": bind} if bind else {})})
    trio.run(server.run, folder, chosen, os.environ.get("HUB_ADMIN_PASSWORD"), announce)


def _import_structlog_without_rich() -> None:
    """It loads rich if it can, which is 5 MB for a way of printing tracebacks that the hub's log never uses."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            import_module("structlog")
        finally:
            del sys.modules["rich"]
