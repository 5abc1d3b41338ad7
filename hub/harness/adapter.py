"""What the hub needs to know about a harness. Each harness is one such record, in `adapters/`."""

from collections.abc import Mapping
from enum import Enum, auto

from attrs import field, frozen

from hub.harness.connection import Connection
from hub.harness.headless import Headless

SKILL_ENTRY = "SKILL.md"
SHARED_SKILLS = ".agents/skills"


@frozen(kw_only=True)
class Syntax:
    """What a harness expands in a prompt. The patterns are regular expressions."""

    all_arguments: str = ""
    first_position: int | None = None  # the number in `$N` that means the first argument
    last_position_takes_rest: bool = False
    shell: str = ""  # text that is run as a command
    other: str = ""  # forms that mean the same only where this pattern is the same


@frozen(kw_only=True)
class Format:
    """Where a harness keeps one kind of item, and what it makes of the header."""

    folders: tuple[str, ...]  # its own; the hub writes to the first
    keys: tuple[str, ...] = ()  # header keys that it acts on, besides name, description and restrictions
    restrictions: tuple[str, ...] = ()  # header keys that take something away from the model
    closed: bool = False  # whether other keys do harm
    fixed: Mapping[str, str] = field(factory=dict)  # header fields that every such file needs
    toml_body: str = ""  # for a TOML file, the key that holds the body
    syntax: Syntax = Syntax()

    @property
    def suffix(self) -> str:
        return ".toml" if self.toml_body else ".md"

    def knows(self, key: str) -> bool:
        return key in self.keys or key in self.restrictions


@frozen(kw_only=True)
class Skills(Format):
    also_reads: tuple[str, ...] = ()  # other harnesses' folders
    prefers_shared: bool = False  # whether a skill that suits every harness goes to SHARED_SKILLS
    drops: tuple[str, ...] = ()  # names of the `header.Flaw`s that stop it from loading a skill
    listed_by_folder: bool = False
    policy_file: str = ""  # where it is told not to pick the skill by itself, if not in the header


class ToolList(Enum):
    """How an agent's header lists the only tools that it may use."""

    NONE = auto()
    COMMAS = auto()
    LIST = auto()
    SWITCHES = auto()


@frozen(kw_only=True)
class Agents(Format):
    tool_list: ToolList = ToolList.NONE
    tools: Mapping[str, str] = field(factory=dict)  # each tool, and the neutral abilities that it gives
    named_by_file: bool = False


@frozen(kw_only=True)
class Commands(Format):
    nested: bool = False  # whether subfolders are namespaces


@frozen(kw_only=True)
class Adapter:
    id: str
    title: str
    folder: str
    signs: tuple[str, ...] = ()  # other paths that show that a project uses it
    user_paths: Mapping[str, str]  # project path -> path below the home folder, where they differ
    skills: Skills
    agents: Agents | None
    commands: Commands | None  # None: a command is installed as a skill
    instructions: tuple[str, ...]  # it reads the first of these that exists; the hub writes the first
    includes: bool = False  # whether an `@path` line in instructions pulls that file in
    rules: str = ""  # a folder of further instruction files
    configs: tuple[str, ...] = ()  # files that hold its hooks or MCP servers
    hook_events: Mapping[str, str] = field(factory=dict)  # its event -> the hub's hook point
    plugin_manifest: str = ""
    connection: Connection
    headless: Headless | None = None  # None: it cannot perform runs

    def user_path(self, path: str) -> str:
        """Where a project's `path` belongs when it is installed for the user."""
        head, slash, rest = path.partition("/")
        return self.user_paths.get(head, head) + slash + rest
