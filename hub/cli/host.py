"""What commands on the hub's own machine share: the data folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs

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
