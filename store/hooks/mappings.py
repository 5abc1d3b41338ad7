"""The parts of a provider's declaration that feed the verify points."""

import re

from attrs import frozen

from store.hooks.points import Point
from store.shapes import Line

# Nothing that a shell would read as the end of a command, a redirection, a quote or an expansion.
_PLAIN_WORDS = re.compile(r"[\w@%+=:,./ -]+", re.ASCII)


@frozen
class DeviceMapping:
    command: Line  # the argument that holds the commands, one to a line
    tree: Line  # the name of an approved original


@frozen
class HostMapping:
    command: Line  # this and the others name arguments
    host: Line
    method: Line | None = None  # without it, the method is the tool's own name


@frozen
class WorkbookMapping:
    client: Line  # the argument that names the clients
    contract: Line  # the name of an approved original


@frozen
class Verify:
    """How one tool's arguments become the subjects of the verify points."""

    device_command: DeviceMapping | None = None
    host_command: HostMapping | None = None
    workbook: WorkbookMapping | None = None

    @property
    def points(self) -> dict[Point, str | None]:
        """The points that are mapped, each with the original that it reads."""
        points: dict[Point, str | None] = {}
        if self.device_command:
            points[Point.DEVICE_COMMAND] = self.device_command.tree
        if self.host_command:
            points[Point.HOST_COMMAND] = None
        if self.workbook:
            points[Point.WORKBOOK] = self.workbook.contract
        return points

    @property
    def arguments(self) -> set[str]:
        device, host, workbook = self.device_command, self.host_command, self.workbook
        named = [device.command if device else None, workbook.client if workbook else None]
        named += [host.command, host.host, host.method] if host else []
        return set(filter(None, named))


@frozen
class HostCommandPolicy:
    """Narrows what may run on one of the allowed hosts. A list that is left out narrows nothing."""

    commands: tuple[Line, ...] | None = None
    methods: tuple[Line, ...] | None = None

    def allows(self, command: str, method: str) -> bool:
        return (self.methods is None or method in self.methods) and (
            self.commands is None or any(_covers(allowed, command) for allowed in self.commands)
        )


def _covers(allowed: str, command: str) -> bool:
    """The same text; or, after a closing " *", any further plain words."""
    if not allowed.endswith(" *"):
        return command == allowed
    start = allowed.removesuffix("*")
    return command.startswith(start) and _PLAIN_WORDS.fullmatch(command, len(start)) is not None
