"""An item's entry file, read as its harness reads it."""

from hub.harness.adapter import Agents, Format, ToolList
from hub.harness.formats.documents import Document, read_markdown, read_toml
from hub.harness.items import File


def read_entry(file: File, form: Format) -> Document:
    return read_toml(file.data, form.toml_body) if form.toml_body else read_markdown(file.data)


def allowed_tools(document: Document, form: Agents) -> list[str] | None:
    """The only tools that an agent may use, or None if its header has no such list."""
    tools = document.get("tools")
    if isinstance(tools, dict):
        switches = {name: str(value).lower() == "true" for name, value in tools.items()}
        closed = next(iter(switches.items()), None) == ("*", False)  # a later switch overrides an earlier one
        return [name for name, on in switches.items() if on] if closed else None
    if form.tool_list is ToolList.NONE or tools in (None, "", "*", ["*"]):
        return None
    return document.names("tools")
