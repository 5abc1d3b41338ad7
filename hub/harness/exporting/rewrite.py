"""The changes that one entry file needs for another harness, and what they cost."""

import re
from collections.abc import Collection

from attrs import Factory, define, evolve

from hub.harness.adapter import Adapter, Agents, Format, ToolList
from hub.harness.formats.documents import Document, to_toml
from hub.harness.formats.entries import allowed_tools
from hub.harness.formats.templates import runs_shell
from store.jsontext import Json, JsonObject

_NOT_TEXT = re.compile(r"true|false|[-+.]?\d[\w.:+-]*", re.IGNORECASE)
# These mean the same in every harness that knows them.
_PORTABLE_KEYS = ("argument-hint", "allowed-tools")
# With these values a key asks for nothing that its absence would not give.
_IDLE = {
    "model": "inherit",
    "mode": "subagent",
    "kind": "local",
    "permissionMode": "default",
    "disable": "false",
    "user-invocable": "true",
}


@define
class Rewrite:
    original: Document
    source: Format
    form: Format
    target: Adapter
    body: str = Factory(lambda self: self.original.body, takes_self=True)
    put: JsonObject = Factory(dict)
    drop: set[str] = Factory(set)
    warnings: list[str] = Factory(list)
    lost: list[str] = Factory(list)  # restrictions that would no longer hold

    def require(self, key: str, value: str) -> None:
        """Have `key` hold `value` as text. Unquoted, `name: 2048` is a number to most harnesses."""
        document = self.original
        is_text = isinstance(document.get(key), str) and not _NOT_TEXT.fullmatch(document.fields[key].inline)
        if not is_text or document.text(key) != value:
            self.put[key] = value

    def settle_keys(self, settled: Collection[str]) -> None:
        """Report each key that the target does not act on, and remove it where it would do harm."""
        for key in self._foreign_keys(settled):
            if self.form.closed or self.form.knows(key):
                self.drop.add(key)
            self._report(key, f"`{key}` has no effect in {self.target.title}.")

    def keep_keys(self, settled: Collection[str]) -> None:
        """Every harness skips the keys of a skill that it does not know, so they are only reported."""
        for key in self._foreign_keys(settled):
            if self.source.knows(key):
                self._report(key, f"`{key}` has no effect in {self.target.title}.")
            elif self.form.knows(key):
                self._report(key, f"`{key}` had no effect at its source, but has one in {self.target.title}.")

    def guard_shell(self) -> None:
        if runs_shell(self.body, self.form.syntax) and not runs_shell(self.body, self.source.syntax):
            self.lost.append("that shell text in it is only text")

    def carry_tools(self, source: Agents, form: Agents) -> None:
        """Give an agent only those tools of the target whose every ability it already had."""
        allowed = allowed_tools(self.original, source)
        self.drop.add("tools")
        if allowed is None:
            if (
                isinstance(self.original.get("tools"), dict)
                and "false" in self.original.text("tools").lower()
            ):
                self.lost.append("the tools that it switches off")
            return
        had = {ability for tool in allowed for ability in source.tools.get(tool, "").split()}
        tools = [tool for tool, abilities in form.tools.items() if had.issuperset(abilities.split())]
        if not tools and form.tool_list is not ToolList.SWITCHES:
            self.lost.append("its list of tools")
            return
        kept = {ability for tool in tools for ability in form.tools[tool].split()}
        if missing := [tool for tool in allowed if not kept.issuperset(source.tools.get(tool, "?").split())]:
            names = ", ".join(map(repr, missing))
            self.warnings.append(
                f"{self.target.title} has no exact equivalent of {names}, so it goes without."
            )
        spellings: dict[ToolList, Json] = {
            ToolList.COMMAS: ", ".join(tools),
            ToolList.LIST: tools,
            ToolList.SWITCHES: {"*": False} | dict.fromkeys(tools, True),
        }
        self.put["tools"] = spellings[form.tool_list]

    def render(self, stored: bytes, tolerated: Collection[str] = ()) -> bytes:
        """The stored bytes if the target can take them, which it can with the flaws named in `tolerated`."""
        document = self.original
        if self.form.toml_body:
            values = {key: document.text(key) for key in document.fields if key not in self.drop}
            return to_toml(values | self.put | {self.form.toml_body: self.body})
        untouched = not self.put and self.drop.isdisjoint(document.fields) and self.body == document.body
        if untouched and not self.source.toml_body and all(flaw.name in tolerated for flaw in document.flaws):
            return stored
        return evolve(document, body=self.body).to_markdown(self.put, self.drop)

    def _foreign_keys(self, settled: Collection[str]) -> list[str]:
        portable = [key for key in _PORTABLE_KEYS if self.form.knows(key)]
        return [key for key in self.original.fields if key not in settled and key not in portable]

    def _report(self, key: str, warning: str) -> None:
        if self.original.text(key).lower() in (_IDLE.get(key), ""):
            return
        if key in self.source.restrictions:
            self.lost.append(f"its `{key}`")
        else:
            self.warnings.append(warning)
