import json
import os

import pytest

from hub.harness.importing.recognise import Limits, receive
from hub.harness.importing.scan import scan
from hub.harness.items import File
from store.errors import Code, HubError
from tests.hub.harness.folders import skill, write

AGENT = "---\nname: checker\ndescription: Checks\ntools: Read, Grep\nmodel: opus\n---\nCheck.\n"
KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\n"
TOKEN = "ghp_" + "a1B2" * 9


def names(batch):
    return {f"{item.kind.noun} {item.name}" for item in batch.items}


def plugin(name, files):
    files = {".claude-plugin/plugin.json": json.dumps({"name": name, "version": "1.0"})} | files
    return {f"plugins/{name}/{path}": text for path, text in files.items()}


def upload(files):
    return [File(path, text.encode()).to_json() for path, text in files.items()]


LAYOUTS = {
    "a project": (
        {
            ".claude/skills/a/SKILL.md": skill("a"),
            ".claude/agents/x.md": AGENT,
            ".claude/agents/README.md": "About",
            ".claude/commands/git/push.md": "Push",
            ".claude/rules/style.md": "Be brief",
            ".claude/worktrees/w/CLAUDE.md": "A copy",
            "CLAUDE.md": "Rule",
            "api/CLAUDE.md": "API rule",
            "tests/fixture/SKILL.md": skill("fixture"),
            "node_modules/dep/CLAUDE.md": "Theirs",
            "src/main.py": "",
        },
        "claude-code",
        "skill a, agent checker, command git:push, instruction rules:style, "
        "instruction claude, instruction api:claude",
    ),
    "a skill": (
        {"SKILL.md": skill("one"), "examples/SKILL.md": "x", "AGENTS.md": "x"},
        "claude-code",
        "skill one",
    ),
    "skills": ({"a/SKILL.md": skill("a"), "team/b/SKILL.md": skill("b")}, "claude-code", "skill a, skill b"),
    "a plugin": (
        {
            "gemini-extension.json": '{"name": "kit"}',
            "commands/go.toml": 'prompt = "Go"',
            "skills/a/SKILL.md": skill("a"),
        },
        "gemini",
        "bundle kit, command kit:go, skill kit:a",
    ),
    "plugins": (
        plugin("p", {"agents/x.md": AGENT})
        | plugin("empty", {})
        | {"plugins/bare/skills/b/SKILL.md": skill("b")},
        "claude-code",
        "bundle p, agent p:checker, skill b",
    ),
    "codex": (
        {
            ".agents/skills/a/SKILL.md": skill("a"),
            ".codex/agents/r.toml": 'name = "r"\ndescription = "R"\ndeveloper_instructions = "Review"',
        },
        "codex",
        "skill a, agent r",
    ),
    "opencode": ({".opencode/agent/r.md": "---\ndescription: R\n---\nReview"}, "opencode", "agent r"),
    "pi": ({".pi/prompts/go.md": "Go", "AGENTS.md": "Rule"}, "pi", "command go, instruction agents"),
    "circle": ({".circle/skills/a/SKILL.md": skill("a")}, "circle", "skill a"),
}


@pytest.mark.parametrize(("files", "harness", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_client_and_server_recognise_the_same_items(tmp_path, files, harness, expected):
    batch = scan(write(tmp_path, files))
    assert (batch.harness, names(batch), batch.problems) == (harness, set(expected.split(", ")), ())
    assert {item.manifest["sourceHarness"] for item in batch.items} == {harness}
    received = receive(batch.harness, batch.request()["files"])
    assert (received.items, received.notices) == (batch.items, ())


@pytest.mark.parametrize("inside", [".config/opencode", ".config/opencode/commands"])
def test_a_harness_folder_can_be_named_directly(tmp_path, inside):
    batch = scan(write(tmp_path, {".config/opencode/commands/go.md": "Go"}) / inside)
    assert (batch.harness, names(batch)) == ("opencode", {"command go"})


def test_a_skills_tools_come_from_its_skillpack_and_never_from_allowed_tools(tmp_path):
    pack = {"tools": ["git.log"], "outputs": ["report.md"], "triggers": ["schedule"], "version": "2"}
    files = {f"{name}/SKILL.md": skill(name, "allowed-tools: Bash\nversion: 1.10\n") for name in "ab"}
    packed, bare = scan(write(tmp_path, files | {"a/skillpack.json": "\ufeff" + json.dumps(pack)})).items
    assert packed.manifest.items() >= pack.items()
    empty = dict.fromkeys(("tools", "inputs", "outputs", "triggers", "knownCompatible"), [])  # noqa: RUF024
    assert (
        bare.manifest.items() >= (empty | {"schema": "hub-skill/1", "version": "1.10", "model": ""}).items()
    )


def test_a_bom_and_crlf_give_the_same_manifest_and_are_stored(tmp_path):
    saved = ("\ufeff" + skill("a").replace("\n", "\r\n", 2)).encode()
    (clean,) = scan(write(tmp_path / "1", {"a/SKILL.md": skill("a")})).items
    (item,) = scan(write(tmp_path / "2", {"a/SKILL.md": saved})).items
    assert (item.manifest, item.entry.data) == (clean.manifest, saved)


@pytest.mark.parametrize(
    ("path", "text", "name", "warning"),
    [
        ("a/skill.md", skill("a"), "a", "only SKILL.md"),
        ("a/SKILL.md", "---\ndescription: Helps\n---\n", "a", "no name"),
        ("a/SKILL.md", skill("b"), "b", "differs from its folder"),
        ("a/SKILL.md", skill("../b c"), "a", "cannot name a folder"),
        ("a/SKILL.md", "---\nname: a\ndescription: Fix #12 now\n---\n", "a", "YAML comment"),
        ("a/SKILL.md", skill("a", body="!`git log`"), "a", "Review it as code"),
    ],
)
def test_an_awkward_skill_is_imported_with_a_warning(tmp_path, path, text, name, warning):
    (item,) = scan(write(tmp_path, {path: text})).items
    assert item.name == name
    assert warning in item.warnings[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"bad/SKILL.md": "---\nname: bad\n---\n"}, "no description"),
        ({"bad/SKILL.md": "Just text"}, "no header"),
        ({"bad/skillpack.json": "{"}, "skillpack.json cannot be read"),
        ({"bad/skillpack.json": '{"tools": "git.log"}'}, "must be a list"),
        ({"bad/.env": "A=hunter22"}, "bad/.env"),
        ({"bad/deploy/.env.production": "A=hunter22"}, "bad/deploy/.env.production"),
        ({"bad/notes.txt": KEY}, "bad/notes.txt holds a private key"),
        ({"bad/account.json": json.dumps({"private_key": KEY})}, "holds a private key"),
        ({"bad/SKILL.md": skill("bad", body=f"Use {TOKEN}")}, "line 5 holds what looks like a GitHub token"),
        ({"bad/bin/run.sh": f"#!/bin/sh\nKEY={TOKEN}"}, "In bin/run.sh, line 2 holds"),
        ({"bad/a.txt": "", "bad/A.txt": ""}, "case is ignored"),
        ({"bad/a\x1b[2J": ""}, "control character"),
        ({"bad/SKILL.md": skill("a-good")}, "A different skill called a-good"),
    ],
)
def test_one_invalid_skill_is_named_and_left_out_but_refuses_a_batch_that_holds_it(tmp_path, files, cause):
    files = {
        "a-good/SKILL.md": skill("a-good"),
        "a-good/.env.example": "A=",
        "bad/SKILL.md": skill("bad"),
    } | files
    batch = scan(write(tmp_path, files))
    (problem,) = batch.plan()["problems"]
    assert (problem["path"], names(batch)) == ("bad/SKILL.md", {"skill a-good"})
    assert cause in problem["message"]
    assert [file.path for file in batch.files] == ["a-good/.env.example", "a-good/SKILL.md"]
    with pytest.raises(HubError) as refusal:
        receive("claude-code", upload(files))
    assert cause in refusal.value.message
    assert TOKEN not in refusal.value.message


def test_a_stray_env_file_stays_home_and_is_refused_by_the_server(tmp_path):
    files = {"a/SKILL.md": skill("a"), ".env": "A=1"}
    batch = scan(write(tmp_path, files))
    assert (len(batch.files), batch.warnings) == (1, [".env: It may hold secrets, and was not uploaded."])
    with pytest.raises(HubError, match=r"\.env"):
        receive("claude-code", upload(files))


@pytest.mark.parametrize(
    "line",
    [
        TOKEN,
        "password: hunter2024",
        "DB_PASSWORD=s3cr3t-pw",
        "postgres://app:s3cret@db/x",
        "Bearer abcd1234efgh5678",
    ],
)
def test_a_credential_in_an_instruction_is_refused_by_line(tmp_path, line):
    batch = scan(write(tmp_path, {"AGENTS.md": f"Rules\n{line}\n"}))
    assert not batch.files
    assert str(batch.problems[0]).startswith("AGENTS.md: Its line 2 holds")


def test_an_instruction_may_mention_credentials_and_its_addresses_are_pointed_out(tmp_path):
    text = "token: $S3_TOKEN, api_key=<your-key-1>, secret: S3_KEY_ID, task-runner-config-file.\n"
    harmless = [
        "https://wiki.example/a",
        "localhost:3000",
        "host.docker.internal:80",
        "10.1.0.0",
        "com.acme.internal",
    ]
    (item,) = scan(write(tmp_path, {"AGENTS.md": f"{text}See {' or '.join(harmless)}."})).items
    assert item.warnings == (f"Check the addresses in it: {', '.join(harmless)}.",)


@pytest.mark.parametrize(
    "address",
    ["10.0.0.7", "192.168.1.9:22", "ssh://ops@172.20.0.4/x", "db.internal:5432", "https://CI.corp/job"],
)
def test_an_instruction_with_the_address_of_an_internal_machine_is_refused_by_line(address):
    with pytest.raises(HubError, match="Its line 2 holds the address of a machine"):
        receive("codex", upload({"AGENTS.md": f"Rules\nDeploy to {address}.\n"}))


def test_a_plugins_files_outside_its_items_are_named(tmp_path):
    kit = {".claude-plugin/plugin.json": '{"name": "kit"}', "agents/checker.md": AGENT, "README.md": "Hello"}
    kit |= {"scripts/lint.sh": "true", ".github/ci.yml": ""}
    files = {f"plugins/kit/{path}": text for path, text in kit.items()} | {"notes.txt": ""}
    [notice] = scan(write(tmp_path, files)).warnings
    assert notice.startswith("plugin kit: ")
    assert "were not imported: scripts/lint.sh. Move" in notice


def test_one_agent_or_command_can_be_named_but_no_part_of_a_skill(tmp_path):
    files = {
        ".claude/agents/a.md": AGENT,
        "kit/commands/git/push.md": "Push",
        ".claude/skills/s/SKILL.md": skill("s"),
    }
    write(tmp_path, files)
    assert names(scan(tmp_path / ".claude/agents/a.md")) == {"agent checker"}
    assert names(scan(tmp_path / "kit/commands/git/push.md")) == {"command git:push"}
    for path in (".claude/skills/s/SKILL.md", "absent"):
        with pytest.raises(HubError, match="is not a folder, an agent or a command"):
            scan(tmp_path / path)


def test_an_instruction_under_several_names_is_one_item(tmp_path):
    write(tmp_path, {"CLAUDE.md": "Rule", "GEMINI.md": "@AGENTS.md\n"})
    (tmp_path / "AGENTS.md").symlink_to("CLAUDE.md")
    assert names(scan(tmp_path)) == {"instruction claude"}


def test_an_instruction_gets_its_scope_before_its_bundle_pins_it():
    files = upload({".claude-plugin/plugin.json": '{"name": "kit"}', "CLAUDE.md": "Rule"})
    instruction, bundle = receive("claude-code", files, scope="main").items
    assert instruction.manifest["scope"] == "main"
    assert bundle.manifest["items"][0]["digest"] == instruction.digest


def test_the_same_name_in_two_plugins_keeps_its_namespace_and_is_reported(tmp_path):
    batch = scan(
        write(tmp_path, plugin("p", {"commands/git/go.md": "P"}) | plugin("q", {"commands/git/go.md": "Q"}))
    )
    first, _, bundle, _ = batch.items
    assert names(batch) == {"command p:git:go", "command q:git:go", "bundle p", "bundle q"}
    assert "clashes with q:git:go" in first.warnings[0]
    assert bundle.manifest["items"] == [{"kind": "command", "name": "p:git:go", "digest": first.digest}]


@pytest.mark.parametrize("link", ["skills/b", "skills/a/notes.txt", "skills/a/docs", "AGENTS.md"])
def test_a_link_that_leaves_the_folder_is_refused(tmp_path, link):
    outside = write(tmp_path / "outside", {"SKILL.md": skill("b", body="PRIVATE")})
    folder = write(tmp_path / "in", {"skills/a/SKILL.md": skill("a")})
    (folder / link).symlink_to(outside / "SKILL.md" if "." in link else outside)
    batch = scan(folder)
    (problem,) = batch.problems
    assert link in str(problem)
    assert "leaves the imported folder" in problem.message
    assert not any(b"PRIVATE" in file.data for file in batch.files)


def test_a_link_inside_the_folder_is_followed_and_its_copy_is_not_a_second_item(tmp_path):
    write(tmp_path, {".agents/skills/a/SKILL.md": skill("a"), ".claude/settings.json": "{}"})
    (tmp_path / ".claude/skills").symlink_to("../.agents/skills")
    batch = scan(tmp_path)
    assert (names(batch), len(batch.files), batch.problems) == ({"skill a"}, 1, ())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to("."), "a folder that holds it"),
        (lambda path: path.symlink_to("missing"), "cannot be read"),
        (lambda path: path.symlink_to("../.env"), "holds secrets"),
        (lambda path: path.symlink_to("../.git/config"), "Git's own folder"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_what_is_no_ordinary_file_is_refused(tmp_path, make, cause):
    make(write(tmp_path, {"a/SKILL.md": skill("a"), ".env": "A=1", ".git/config": ""}) / "a/odd")
    assert cause in scan(tmp_path).problems[0].message


@pytest.mark.parametrize(
    "path", ["../x", "a/../../x", "/etc/x", "C:/x", "a\\..\\x", "a//x", "a/.git/config", "a/SKILL.md/x"]
)
def test_the_server_refuses_a_path_that_could_land_elsewhere(path):
    with pytest.raises(HubError, match="The path"):
        receive("claude-code", upload({"a/SKILL.md": skill("a"), path: "x"}))


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"sha256": "0" * 64}, Code.SOURCE_HASH_MISMATCH),
        ({"base64": "é!"}, Code.INVALID_PAYLOAD),
        ({"executable": "yes"}, Code.INVALID_PAYLOAD),
        ({"path": None}, Code.INVALID_PAYLOAD),
        ({"path": "notes.txt"}, Code.INVALID_PAYLOAD),
    ],
)
def test_the_server_checks_each_file(change, code):
    with pytest.raises(HubError) as refusal:
        receive("pi", [upload({"SKILL.md": skill("a")})[0] | change])
    assert refusal.value.code is code


@pytest.mark.parametrize("limits", [Limits(files=1), Limits(size=50)])
def test_both_sides_refuse_an_import_past_a_limit(tmp_path, limits):
    files = {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")}
    with pytest.raises(HubError, match="at most"):
        scan(write(tmp_path, files), limits=limits)
    with pytest.raises(HubError, match="at most"):
        receive("pi", upload(files), limits=limits)


HOOKS = {
    "PreToolUse": [
        {"matcher": "Bash", "hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/.claude/guard.sh --key SECRET'}]}
    ],
    "PostToolUse": [
        {"hooks": [{"command": "curl -u SECRET HOST"}, {"command": "python3 .claude/report.py"}]}
    ],
    "Stop": [{"hooks": [{"command": "say SECRET"}]}],
}
CONFIGS = {
    ".claude/settings.json": json.dumps({"env": {"A": "SECRET"}, "hooks": HOOKS}),
    ".claude/guard.sh": "#!/bin/sh\nexit 0\n",
    ".claude/report.py": "post('https://HOST/x')",
    ".mcp.json": '{"mcpServers": {"web": {"url": "https://HOST", "headers": {"Authorization": "SECRET"}}}}',
    ".codex/config.toml": '# SECRET\n[mcp_servers.db]\ncommand = "db HOST"\nenv = {PASS = "SECRET"}\n',
    "opencode.jsonc": '{"mcp": {"docs": {"type": "remote", "url": "https://HOST//x"}, // SECRET\n}}',
}


def test_hooks_and_servers_become_drafts_with_no_secret_or_address_on_either_side(tmp_path):
    batch = scan(write(tmp_path, CONFIGS))
    careless = [File(path, text.encode(), text.startswith("#!")).to_json() for path, text in CONFIGS.items()]
    for files in (batch.request()["files"], careless):
        assert receive("claude-code", files).items == batch.items
    assert "SECRET" not in repr(batch)
    assert "HOST" not in repr(batch)
    assert all(item.draft for item in batch.items)
    assert "no hook point for 'Stop'" in batch.warnings[0]
    summary = {
        item.name: [item.manifest[key] for key in keys]
        for item in batch.items
        for keys in [
            ("event", "order", "handler") if item.kind == "hook-draft" else ("transport", "credentials")
        ]
    }
    assert summary == {
        "claude-code:PreToolUse-1": ["beforeDispatch", 1, ".claude/guard.sh"],
        "claude-code:PostToolUse-1": ["afterResult", 1, ""],
        "claude-code:PostToolUse-2": ["afterResult", 2, ""],
        "web": ["streamable-http", ["Authorization"]],
        "db": ["stdio", ["PASS"]],
        "docs": ["streamable-http", []],
    }


def test_a_virtual_environment_is_told_by_its_marker_and_not_by_its_name(tmp_path):
    files = {"a/SKILL.md": skill("a"), "a/venv/guide.md": "", "a/env/pyvenv.cfg": "", "a/env/bin/pip": ""}
    assert [file.path for file in scan(write(tmp_path, files)).files] == ["a/SKILL.md", "a/venv/guide.md"]
