"""What commands on the hub's own machine share: the data folder."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs

from store.errors import Code, HubError
from store.folder import DataFolder


def with_folder(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --data, and pass it as `folder`."""
    return click.option(
        "--data",
        "folder",
        envvar="HUB_DATA",
        type=click.Path(file_okay=False, path_type=Path),
        default=lambda: platformdirs.user_data_path("hub"),
        callback=lambda _context, _option, path: DataFolder(path.expanduser().absolute()),
        help="The hub's data folder. [default: HUB_DATA, or the user's data folder]",
    )(command)


def require_own(folder: DataFolder) -> None:
    """Files are written private to their user, so the hub could not read one of root's."""
    if folder.profiles.exists() and (owner := folder.profiles.stat().st_uid) != os.geteuid():
        message = f"{folder.path} belongs to another user (uid {owner}). Run this as that user."
        raise HubError(Code.FORBIDDEN_ACTION, message)


def warn_if_unsandboxed() -> None:
    """A hook or a run would refuse to start, but a provider's command starts all the same."""
    import structlog

    from actors import sandbox

    if not sandbox.available():
        structlog.get_logger().warning(
            "bubblewrap is absent or may not make namespaces, so providers' commands can read the data folder"
        )
