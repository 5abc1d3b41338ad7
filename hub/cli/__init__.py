"""The command line.

Every click command in a module of `hub.cli.commands` is found by itself. Its name is its whole path, so any module
can add to a group that another declares with `click.Group("task", help=...)`:

    @click.command("task cancel")
    @click.argument("task_id", metavar="ID")
    @with_session
    def cancel(session: Session, task_id: str) -> None:
        '''Ask for a task to be stopped.'''
        reply = Tasks(session.client).cancel(task_id)
        session.report(reply, f"{task_id} is {reply['phase']}.")

| Module | Gives a command |
|---|---|
| `session` | `@with_session`: --json, --scope and a `Session`, with the client, printing and consent |
| `host` | `@with_folder`: --data and a `DataFolder` |
| `output` | lines, tables and details in which any text is harmless; commands print in no other way |
| `inputs` | secrets, questions, and JSON from an argument, a file or stdin |
| `progress` | a spinner for a wait and a bar for a transfer |
| `failures` | one line on stderr for whatever it raises, which should be a `HubError` |

All command modules are imported on every start. So they import the server, trio, rich, the harness adapters and
anything else that is slow inside the function that needs it.
"""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

import click

from hub.cli import commands, failures


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as JSON must be, whatever the locale
    try:
        status = command_tree().main(arguments, "hub", standalone_mode=False)
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        status = failures.report(error)
    sys.exit(status)


def command_tree() -> click.Group:
    root = click.Group(
        help="The one process a team runs for its coding agents. Start with `hub serve`, then `hub login`.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    click.version_option(package_name="circle-hub")(root)
    found = {
        str(value.name): value
        for module in pkgutil.iter_modules(commands.__path__)
        for value in vars(import_module(f"{commands.__name__}.{module.name}")).values()
        if isinstance(value, click.Command)
    }
    groups = {"": root} | {path: group for path, group in found.items() if isinstance(group, click.Group)}
    for path, command in found.items():
        parent, _, name = path.rpartition(" ")
        groups[parent].add_command(command, name)
    return root
