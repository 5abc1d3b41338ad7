import tomllib

import pytest
import yaml

from hub.harness.adapters import ADAPTERS
from hub.harness.exporting.export import export
from hub.harness.importing.scan import scan
from hub.harness.items import Revision
from store.errors import Code, HubError
from tests.hub.harness.folders import skill, write


@pytest.fixture
def exported(tmp_path_factory):
    def run(files, target, **options):
        (item,) = scan(write(tmp_path_factory.mktemp("source"), files)).items
        return export(Revision("ast_1", 3, item), target, **options)

    return run


def header(result):
    return yaml.safe_load(result.files[0].data.decode().split("---")[1])


def agent(extra, folder=".claude"):
    return {f"{folder}/agents/checker.md": f"---\nname: checker\ndescription: Checks\n{extra}---\nCheck.\n"}


NATIVE = {
    ".claude/skills/a/SKILL.md": (
        "claude-code",
        "\ufeff---\r\nname: b\ndescription: When: x\r\nmine: 1\n---\n$1",
    ),
    ".claude/agents/team/x.md": (
        "claude-code",
        "---\nname: y\ndescription: D\ncolor: blue\ntools: Read\n---\n",
    ),
    ".claude/commands/git/go.md": ("claude-code", "---\nargument-hint: [a] [b]\n---\n$1"),
    ".claude/rules/api.md": ("claude-code", "---\npaths: api/**\n---\nRule"),
    ".agents/skills/a/SKILL.md": ("codex", skill("a")),
    ".codex/agents/r.toml": (
        "codex",
        '# Ours\ndescription = "R"\ndeveloper_instructions = "Go"\n[x]\ny = 2020-01-01',
    ),
    ".opencode/agents/r.md": ("opencode", "---\ndescription: R\ntools:\n  write: false\n---\n"),
    ".pi/prompts/go.md": ("pi", "${1:-all}"),
    ".gemini/commands/git/go.toml": ("gemini", "# Ours\nprompt = '!{ls} {{args}}'"),
    ".circle/skills/a/SKILL.md": ("circle", skill("a")),
    "api/GEMINI.md": ("gemini", "\ufeffRule\r\n"),
}


@pytest.mark.parametrize("path", NATIVE)
def test_the_source_harness_gets_the_stored_bytes_and_every_other_gets_an_answer(exported, path):
    source, text = NATIVE[path]
    result = exported({path: text}, source)
    assert ([(file.path, file.data) for file in result.files], result.warnings) == (
        [(path, text.encode())],
        (),
    )
    for target in ADAPTERS:
        other = exported({path: text}, target)
        assert other.files or other.warnings[0].startswith("Left out")


@pytest.mark.parametrize(
    ("text", "rewritten_for"),
    [
        (skill("a", "mine: {x: 1}\n").replace("\n", "\r\n"), set()),
        ("---\nname: a\ndescription: Use when: tests fail\n---\n", {"pi", "circle"}),
        (skill("a", "argument-hint: [a] [b]\n"), {"opencode", "pi", "circle"}),
        (skill("a", 'note: "A" b\n'), {"codex", "opencode", "pi", "circle"}),
        ("---\nname: a\ndescription: 2048\n---\n", set(ADAPTERS) - {"claude-code"}),
        ("\ufeff" + skill("a"), {"codex", "circle"}),
        ("---\ndescription: Helps\n---\n", {"opencode", "gemini"}),
    ],
)
def test_a_skill_is_rewritten_only_for_a_harness_that_would_drop_it(exported, text, rewritten_for):
    results = {target: exported({".claude/skills/a/skill.md": text}, target) for target in ADAPTERS}
    assert {
        target for target, result in results.items() if result.files[0].data != text.encode()
    } == rewritten_for
    assert all(result.files[0].path.endswith("/skills/a/SKILL.md") for result in results.values())
    assert all(header(results[target])["name"] == "a" for target in rewritten_for)


def test_a_rewrite_touches_only_the_flawed_line_and_provenance_gives_both_shas(exported):
    text = "---\r\nname: a # ours\r\ndescription: When: x\r\nmine:\r\n  - 1\r\n---\r\nBody: a\nb"
    result = exported({".claude/skills/a/SKILL.md": text}, "pi")
    original = exported({".claude/skills/a/SKILL.md": text}, "claude-code")
    assert result.files[0].data == text.replace("When: x", '"When: x"').encode()
    shas = {"sourceSha256": original.files[0].sha256, "exportedSha256": result.files[0].sha256}
    assert result.to_json()["provenance"].items() >= (shas | {"assetId": "ast_1", "revision": 3}).items()


def test_a_skill_hidden_from_the_model_stays_hidden_or_is_left_out(exported):
    files = {".claude/skills/a/SKILL.md": skill("a", "disable-model-invocation: true\n")}
    assert header(exported(files, "pi"))["disable-model-invocation"] is True
    assert not exported(files, "gemini").files
    assert "only a person" in exported(files, "gemini", allow_loss=True).warnings[0]
    for_codex = {file.path: file.data for file in exported(files, "codex").files}
    assert yaml.safe_load(for_codex[".codex/skills/a/agents/openai.yaml"])["policy"] == {
        "allow_implicit_invocation": False
    }
    back = exported(for_codex | {".codex/skills/a/SKILL.md": skill("a")}, "claude-code")
    assert header(back)["disable-model-invocation"] is True


def test_a_claude_code_agent_is_valid_for_opencode_and_each_loss_is_reported(exported):
    result = exported(agent("color: blue\nmodel: opus\ntools: Read, Write, Bash(git:*)\n"), "opencode")
    tools = {"*": False, "read": True}
    assert header(result) == {"name": "checker", "description": "Checks", "tools": tools, "mode": "subagent"}
    assert all(
        word in " ".join(result.warnings) for word in ("`color`", "`model`", "'Write'", "'Bash(git:*)'")
    )


def test_an_agent_that_the_target_takes_as_it_is_keeps_its_bytes(exported):
    assert exported(agent(""), "gemini").provenance["rewritten"] is False


def test_an_opencode_allow_list_carries_over(exported):
    files = agent('mode: subagent\ntools:\n  "*": false\n  edit: true\n', ".opencode")
    result = exported(files, "claude-code")
    assert (header(result)["tools"], result.warnings) == ("Write, Edit", ())


@pytest.mark.parametrize(
    ("files", "target"),
    [
        (agent("tools: Read\n"), "codex"),
        (agent("tools: []\n"), "gemini"),
        (agent("tools: TodoWrite\n"), "circle"),
        (agent("disallowedTools: Bash\n"), "opencode"),
        (agent("tools:\n  bash: false\n", ".opencode"), "claude-code"),
        (agent("permission:\n  edit: deny\n", ".opencode"), "gemini"),
        (
            {".codex/agents/r.toml": 'description="R"\nsandbox_mode="read-only"\ndeveloper_instructions=""'},
            "circle",
        ),
        ({".opencode/commands/go.md": "---\nagent: plan\n---\nGo"}, "claude-code"),
        ({".pi/prompts/go.md": "Never type !`rm -r x`"}, "opencode"),
        ({".claude/rules/api.md": "---\npaths:\n  - api/**\n---\nRule"}, "codex"),
    ],
)
def test_a_lost_restriction_leaves_the_item_out_unless_asked(exported, files, target):
    left_out, asked = exported(files, target), exported(files, target, allow_loss=True)
    assert (left_out.files, left_out.provenance["exportedSha256"]) == ((), None)
    assert left_out.warnings[0].startswith("Left out")
    assert asked.files
    assert "cannot honour" in asked.warnings[0]


def test_a_key_that_was_idle_at_its_source_does_not_come_alive(exported):
    assert "permissionMode" not in header(
        exported(agent("permissionMode: bypassPermissions\n", ".circle"), "claude-code")
    )


def test_a_skills_keys_are_kept_and_a_changed_effect_is_reported(exported):
    text = skill("a", "allowed-tools: Bash\nmodel: opus\nmine: 1\n")
    to_claude = exported({".pi/skills/a/SKILL.md": text}, "claude-code")
    to_pi = exported({".claude/skills/a/SKILL.md": text}, "pi")
    assert to_claude.files[0].data == to_pi.files[0].data == text.encode()
    assert to_claude.warnings == ("`model` had no effect at its source, but has one in Claude Code.",)
    assert to_pi.warnings == ("`allowed-tools` has no effect in Pi.", "`model` has no effect in Pi.")


def test_an_agent_changes_container_for_codex(exported):
    (file,) = exported(agent("model: inherit\n"), "codex").files
    assert file.path == ".codex/agents/checker.toml"
    assert tomllib.loads(file.data.decode()) == {
        "name": "checker",
        "description": "Checks",
        "developer_instructions": "Check.\n",
    }


@pytest.mark.parametrize(
    ("path", "prompt", "target", "expected", "warning"),
    [
        (".claude/commands/c.md", "$0 $ARGUMENTS[1] $100", "pi", "$1 $2 $100", "$0 became $1"),
        (".pi/prompts/c.md", "$1 $2", "claude-code", "$0 $1", "$2 became $1"),
        (".pi/prompts/c.md", "$1", "opencode", "$1", "also takes the arguments after it"),
        (".pi/prompts/c.md", "$0", "claude-code", "$0", "was plain text"),
        (".pi/prompts/c.md", "${1:-all}", "claude-code", "${1:-all}", "does not expand"),
        (".pi/prompts/c.md", "$1 ${2:-all}", "circle", "$1 ${2:-all}", None),
        (".claude/commands/c.md", "$1", "gemini", 'prompt = "$1"\n', "no equivalent of $1"),
        (".claude/commands/c.md", "$ARGUMENTS", "gemini", 'prompt = "{{args}}"\n', None),
        (".claude/commands/c.md", "!`ls`", "pi", "!`ls`", "does not run the shell text"),
        (".gemini/commands/c.toml", 'prompt = "{{args}}"', "claude-code", "$ARGUMENTS", None),
    ],
)
def test_a_placeholder_is_converted_or_reported(exported, path, prompt, target, expected, warning):
    result = exported({path: prompt}, target)
    assert result.files[0].data.decode() == expected
    assert warning in " ".join(result.warnings) if warning else not result.warnings


def test_a_command_keeps_its_namespace_in_every_harness(exported):
    paths = [exported({".claude/commands/git/go.md": "Go"}, target).files[0].path for target in ADAPTERS]
    assert paths == [
        ".claude/commands/git/go.md",
        ".codex/skills/git-go/SKILL.md",
        ".opencode/commands/git/go.md",
        ".pi/prompts/git-go.md",
        ".gemini/commands/git/go.toml",
        ".circle/commands/git-go.md",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {".mcp.json": '{"mcpServers": {"a": {"command": "a"}}}'},
        {".gemini/settings.json": '{"hooks": {"BeforeTool": [{"hooks": [{"command": "x"}]}]}}'},
    ],
)
def test_hooks_and_providers_have_no_projection(exported, files):
    with pytest.raises(HubError) as refusal:
        exported(files, "claude-code")
    assert refusal.value.code is Code.NO_HARNESS_PROJECTION
