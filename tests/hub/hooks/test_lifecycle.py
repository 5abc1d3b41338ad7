import base64
import re
from pathlib import Path

import pytest

from store import jsontext
from tests.cli import Cli
from tests.hub.hooks.adding import PASS, SHOW, add, add_original, blocking, propose
from tests.hubs import refused
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

MANUAL = (Path(__file__).parents[3] / "docs" / "hooks.md").read_text("utf-8")
TREE = {"heads": [{"command": "show", "present": True}, {"command": "show vlan", "present": False}]}


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


async def test_a_members_hook_takes_effect_only_once_it_is_approved(hub, up):
    member = await hub.person("mia")
    first = await propose(member, blocking("x", "FIRST"))
    await member.call("up.write", {"value": "x"})
    await hub.admin.decide(first)
    second = await propose(member, PASS)
    with refused("FIRST"):
        await member.call("up.write", {"value": "x"})
    await hub.admin.decide(second)
    await member.call("up.write", {"value": "x"})
    assert up.effects == ["x", "x"]


async def test_a_hook_guards_until_disabling_it_is_approved(hub, up, tmp_path):
    cli, handler = Cli(hub, tmp_path), tmp_path / "seen.py"
    handler.write_text(SHOW, "utf-8-sig")
    added = await cli.run(
        "hook", "add", "seen", handler, "--event=beforeDispatch", "--tool=up.*", "--tool=upp.*"
    )
    assert added.stderr == "upp.* names no tool of yours, so it may guard nothing yet.\n"
    await hub.admin.decide({"approvalId": re.search(r"hub approve (\w+)", added.stdout)[1]})
    assert re.search(r"seen +running +main +1 +beforeDispatch +100 +up", (await cli("hook", "list")).stdout)

    request = await cli.json("hook", "disable", "seen")
    await cli.refused("SEEN", "call", "up.write", "{}")
    await hub.admin.decide(request)
    await cli("call", "up.write", "{}")
    await cli("hook", "activate", "seen")
    await cli.refused("SEEN", "call", "up.write", "{}")


async def test_a_reviewer_reads_the_handler(hub):
    proposal = await propose(hub.admin, blocking("needle"))
    request = await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}")
    assert "needle" in jsontext.pretty(request)
    manifest = request["items"][0]["manifest"]
    assert (manifest["schema"], manifest["deterministic"]) == ("hub-hook/1", True)
    assert {"event", "order", "handler", "language"} <= manifest.keys()


async def test_a_hook_imported_from_a_harness_never_runs(hub, up):
    hooks = {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": ".claude/no.sh"}]}]}
    contents = {
        ".claude/settings.json": jsontext.encode({"hooks": hooks}),
        ".claude/no.sh": b"exit 2\n",
        "CLAUDE.md": b"Be brief.\n",
    }
    files = [
        {"path": path, "base64": base64.b64encode(data).decode(), "sha256": jsontext.sha256(data)}
        for path, data in contents.items()
    ]
    imported = await hub.admin.post("/v1/harness/import", harness="claude-code", files=files)
    await hub.admin.decide(imported)
    with refused("SOURCE_NOT_APPROVED"):
        await hub.admin.post(f"/v1/assets/{imported['drafts'][0]['id']}/activate")
    await hub.admin.call("up.write", {"value": "x"})
    assert await hub.admin.get("/v1/hooks") == []


async def test_a_hook_that_could_guard_nothing_is_refused(hub):
    for fields, cause in [
        ({"tools": []}, "must name the tools"),
        ({"tools": ["Up.Write"]}, "as the catalog has it"),
        ({"event": "PreToolUse"}, "event"),
        ({"language": "ruby"}, "language"),
    ]:
        with refused("INVALID_PAYLOAD", cause):
            await propose(hub.admin, PASS, **fields)


@pytest.mark.parametrize(
    ("language", "source", "cause"),
    [
        ("python", "def handler(event): ...", "must define handle"),
        ("ts", "export default function ( {", "could not be loaded"),
        ("shell", "#!/bin/sh\nexit 0\nif true; then", "(?i)syntax error"),
    ],
)
async def test_a_handler_that_cannot_be_loaded_is_not_proposed(hub, language, source, cause):
    with refused("HOOK_FAILED", cause):
        await propose(hub.admin, source, language=language)
    assert await hub.admin.get("/v1/hooks") == []


async def test_proposing_a_script_runs_none_of_it(hub):
    assert await propose(hub.admin, "\ufeffexit 1\r\n", language="shell")


async def test_a_trial_takes_only_a_strict_subject_and_says_why_a_handler_failed(hub):
    async def trial(api, source, **subject):
        fields = {"event": "afterResult", "language": "python", "source": source, "subject": subject}
        return await api.post("/v1/hooks/test", **fields)

    with refused("INVALID_PAYLOAD", "unknown field 'extra'"):
        await trial(hub.admin, PASS, result={}, extra=1)
    with refused("HOOK_FAILED", "KeyError at line 1"):
        await trial(hub.admin, "def handle(event): event['absent']", result={})
    with refused("FORBIDDEN_ACTION"):
        await trial(await hub.person("gus", "guest"), PASS, result={})
    assert await hub.admin.get("/v1/hooks") == []


@pytest.mark.parametrize(
    ("fence", "suffix", "event", "good", "bad", "code"),
    [
        (
            "python",
            "py",
            "beforeDispatch",
            {"input": {"branch_name": "fix"}},
            {"input": {"branch_name": "main"}},
            "PROTECTED",
        ),
        (
            "ts",
            "ts",
            "verify.deviceCommand",
            {"command": "show  version", "tree": TREE},
            {"command": "show vlan 1", "tree": TREE},
            "UNKNOWN_COMMAND",
        ),
        (
            "sh",
            "sh",
            "afterResult",
            {"result": {"text": "a public key"}},
            {"result": {"text": "x\n-----BEGIN SAMPLE PRIVATE KEY"}},
            "PRIVATE_KEY_IN_RESULT",
        ),
    ],
)
async def test_the_manuals_handlers_do_what_it_says(hub, tmp_path, fence, suffix, event, good, bad, code):
    cli, handler = Cli(hub, tmp_path), tmp_path / f"handler.{suffix}"
    handler.write_text(example(fence), newline="\r\n")
    passed, blocked = [
        (await cli("hook", "test", handler, "--event", event, jsontext.pretty(subject))).stdout
        for subject in (good, bad)
    ]
    assert passed == "pass\n"
    assert blocked.startswith(f"block {code}")


async def test_the_manuals_declaration_can_be_approved(hub, lab):
    await add_original(hub, "tree.json", TREE)
    await add_original(hub, "env.json", {"testEnvEnabled": []})
    await hub.provider("lab", lab, declaration=jsontext.decode(example("json")))
    await add(hub, example("ts"), "verify.deviceCommand", language="ts")
    with refused("UNKNOWN_COMMAND", "line 2"):
        await hub.admin.call("lab.configure", {"commands": "show clock\nreload"})
