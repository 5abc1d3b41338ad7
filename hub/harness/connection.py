"""How a harness is told about the hub's MCP endpoint and the caller's permissions, as data."""

import re
from collections.abc import Mapping

from attrs import field, frozen

from store.jsontext import Json, JsonObject

SERVER = "hub"
TOKEN_VARIABLE = "HUB_AGENT_TOKEN"
# The keys of an entry that hand over a token, or turn OAuth off.
TOKEN_KEYS = ("headers", "bearer_token_env_var", "oauth")
BEARER_HEADERS = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}


@frozen
class Rule:
    """Where one verdict on a tool is written: into the list at `path`, or as a key with `value` there."""

    path: tuple[str, ...]
    prefix: str = ""  # what the harness puts before a tool's name
    rewritten: str = ""  # a pattern for the characters that it turns into `_`
    value: Json = None
    record: JsonObject | None = None  # for a list of records: their members besides `tool`

    def name(self, tool: str) -> str:
        return self.prefix + (re.sub(self.rewritten, "_", tool) if self.rewritten else tool)

    def entry(self, tool: str) -> Json:
        return {"tool": self.name(tool), **self.record} if self.record else self.name(tool)


@frozen
class Config:
    """A config's possible names. The hub edits the first that exists, or else creates the last."""

    project: tuple[str, ...]
    user: tuple[str, ...]


@frozen(kw_only=True)
class Connection:
    config: Config
    servers: str  # the key of its table of MCP servers
    url_key: str = "url"
    entry: JsonObject  # the server's other settings
    oauth_login: str | None = None  # how a person signs it in, if it can do OAuth
    rules: Mapping[str, Rule] = field(factory=dict)  # by verdict: allow, ask, deny
    rules_config: Config | None = None  # if they are not beside the servers
    more_configs: tuple[str, ...] = ()  # a project's other files with rules, which are only read
    mcp_prefix: str = ""  # how its rules for any MCP tool begin
    blanket: JsonObject = field(factory=dict)  # a server's settings that run every tool unasked
    notes: tuple[str, ...] = ()  # what it cannot express, and what it needs before it obeys
