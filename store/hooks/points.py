"""The five hook points, and the exact subject that a handler gets at each."""

from collections.abc import Mapping
from enum import StrEnum

from attrs import frozen

from store.jsontext import JsonObject


class Point(StrEnum):
    """In the order in which a call passes them."""

    DEVICE_COMMAND = "verify.deviceCommand"
    HOST_COMMAND = "verify.hostCommand"
    WORKBOOK = "verify.workbook"
    BEFORE_DISPATCH = "beforeDispatch"
    AFTER_RESULT = "afterResult"

    @property
    def verifies(self) -> bool:
        """Whether a provider's declaration says where it runs."""
        return self.startswith("verify.")


@frozen
class Head:
    command: str
    present: bool


@frozen
class CommandTree:
    heads: tuple[Head, ...]


@frozen
class Contract:
    test_env_enabled: tuple[str, ...]


@frozen
class DeviceCommand:
    command: str
    tree: CommandTree


@frozen
class HostCommand:
    command: str
    host: str
    method: str
    kwargs: JsonObject


@frozen
class Workbook:
    client: str
    contract: Contract


@frozen
class Dispatch:
    input: JsonObject
    operation_id: str


@frozen
class Returned:
    result: JsonObject
    operation_id: str


SUBJECTS: Mapping[Point, type] = {
    Point.DEVICE_COMMAND: DeviceCommand,
    Point.HOST_COMMAND: HostCommand,
    Point.WORKBOOK: Workbook,
    Point.BEFORE_DISPATCH: Dispatch,
    Point.AFTER_RESULT: Returned,
}
