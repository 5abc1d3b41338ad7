"""Reading a product line's own files from its folder. The hub checks what they say."""

import os
from pathlib import Path

from hub.harness.folder import Folder
from hub.harness.formats.documents import decode_text
from hub.harness.formats.settings_files import parse_config
from hub.harness.importing.sensitive import refuse_secret_file
from hub.harness.items import invalid
from hub.harness.paths import check_path
from store.errors import HubError
from store.jsontext import JsonObject

MANIFEST = "product-line.json"


def read_line(path: Path) -> JsonObject | None:
    """The `manifest` and its hooks' `handlers`, or None if the folder is no product line."""
    folder = Folder(os.path.realpath(path))
    file = folder.read(MANIFEST) if path.is_dir() else None
    if file is None:
        return None
    try:
        manifest = parse_config(file)
        hooks = manifest.get("hooks")
        named = (
            (hook.get("handler") for hook in hooks if isinstance(hook, dict))
            if isinstance(hooks, list)
            else ()
        )
        handlers = {name: _source(folder, name) for name in named if isinstance(name, str)}
    except HubError as error:
        raise invalid(f"{MANIFEST}: {error.message}") from None
    return {"manifest": manifest, "handlers": handlers}


def _source(folder: Folder, name: str) -> str:
    check_path(path := name.removeprefix("./"))
    file = folder.read(path)
    if file is None:
        raise invalid(f"The handler {name} is missing.")
    refuse_secret_file(file)
    try:
        return decode_text(file.data)
    except HubError as error:
        raise invalid(f"{name}: {error.message}") from None
