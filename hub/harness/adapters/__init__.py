"""The supported harnesses. To add one, describe it in a file here and list it below."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from hub.harness.adapter import Adapter
from hub.harness.adapters import circle, claude_code, codex, gemini, opencode, pi
from hub.harness.headless import Headless
from hub.harness.items import invalid

# Those whose skill folders others also read come first, so that the others can share their copy.
ADAPTERS: Mapping[str, Adapter] = MappingProxyType(
    {module.ADAPTER.id: module.ADAPTER for module in (claude_code, codex, opencode, pi, gemini, circle)}
)
INSTRUCTION_FILES = frozenset(adapter.instructions[0] for adapter in ADAPTERS.values())


def adapter_for(harness: str) -> Adapter:
    if harness not in ADAPTERS:
        raise invalid(f"{harness!r} is not a known harness. Use one of: {', '.join(ADAPTERS)}.")
    return ADAPTERS[harness]


def headless_for(harness: str) -> Headless:
    able = {adapter.id: adapter.headless for adapter in ADAPTERS.values() if adapter.headless}
    if harness not in able:
        raise invalid(f"{harness!r} cannot perform runs. Use one of: {', '.join(able)}.")
    return able[harness]


def detect(folder: Path, *, user: bool = False) -> list[str]:
    """The harnesses that have left their files in a project, or in a home folder."""
    return [
        adapter.id
        for adapter in ADAPTERS.values()
        if any(
            (folder / sign).exists()
            for sign in ([adapter.user_path(adapter.folder)] if user else [adapter.folder, *adapter.signs])
        )
    ]


def chosen(folder: Path, *, user: bool) -> list[str]:
    """The harnesses that a command means when it names none."""
    if found := detect(folder, user=user):
        return found
    raise invalid(f"No harness has left its files in {folder.absolute()}. Name one: {', '.join(ADAPTERS)}.")
