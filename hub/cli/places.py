"""Where a command writes a harness's files: a project, or the user's home."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click


def with_place(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --dir and --user, and pass `folder` and `user`."""

    @click.option(
        "--dir", "project", type=click.Path(file_okay=False, path_type=Path), help="The project. [default: .]"
    )
    @click.option("--user", is_flag=True, help="Your home folder, for all your projects.")
    @wraps(command)
    def run(*, project: Path | None, user: bool, **parameters: Any) -> None:
        if project and user:
            raise click.UsageError("Give either --dir or --user.")
        command(folder=Path.home() if user else project or Path(), user=user, **parameters)

    return run
