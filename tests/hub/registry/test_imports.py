import json

import pytest

from store.assets import changes, records
from store.ids import DAY
from tests.cli import Cli
from tests.hub.registry.uploads import entries, publish, send, skill
from tests.hubs import local_hub, new_key, refused
from tests.upstreams import until

PROJECT = {
    ".claude/skills/triage/SKILL.md": skill("triage"),
    ".claude/skills/triage/big.txt": "large " * 20_000,
    ".claude/agents/checker.md": skill("checker"),
    ".claude/commands/ops/deploy.md": "Deploy $ARGUMENTS\n",
    "CLAUDE.md": "Read https://wiki.example.com/rules first.\n",
}
CONFIGS = {
    ".mcp.json": json.dumps({"mcpServers": {"files": {"url": "https://mcp.example.com/secret-path"}}}),
    ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "check"}]}]}}),
}


async def test_one_import_is_one_change_set_that_a_second_person_approves(hub):
    proposal = await send(await hub.person("mia"), PROJECT, harnessVersion="2.1")
    request = await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}")
    assert {(item["kind"], item["name"], item["manifest"]["schema"]) for item in request["items"]} == {
        ("skill-package", "triage", "hub-skill/1"),
        ("agent", "checker", "hub-agent/1"),
        ("command", "ops:deploy", "hub-command/1"),
        ("instruction", "claude", "hub-instruction/1"),
    }
    assert request["title"].endswith("from claude-code 2.1")
    assert "https://wiki.example.com/rules" in str(proposal["warnings"])
    assert "https://wiki.example.com/rules" in str([item.get("explanation") for item in request["items"]])
    await hub.admin.decide(proposal)
    assert {asset["state"] for asset in await hub.admin.get("/v1/harness/assets")} == {"running"}


async def test_the_same_bytes_reuse_the_assets_and_the_request(hub):
    first = await send(await hub.person("mia"), PROJECT)
    assert await send(hub.admin, dict(reversed(PROJECT.items()))) == first | {"deduplicated": True}
    await hub.admin.decide(first)
    assert await send(hub.admin, PROJECT) == first | {"deduplicated": True}


async def test_a_key_stands_for_one_content(hub):
    key = new_key()
    await send(hub.admin, PROJECT, idempotencyKey=key)
    assert (await send(hub.admin, PROJECT, idempotencyKey=key))["deduplicated"]
    with refused("IDEMPOTENCY_MISMATCH"):
        await send(hub.admin, {"a/SKILL.md": skill("a")}, idempotencyKey=key)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        (entries({"b/SKILL.md": skill("b")})[0] | {"sha256": "0" * 64}, "SOURCE_HASH_MISMATCH"),
        (entries({"../b/SKILL.md": skill("b")})[0], "INVALID_PAYLOAD"),
        (entries({"CLAUDE.md": "Twice"})[0], "INVALID_PAYLOAD"),
        (entries({".claude/skills/b/SKILL.md": "No header"})[0], "INVALID_PAYLOAD"),
        (entries({".claude/skills/triage/.env": "A=1"})[0], "INVALID_PAYLOAD"),
        (5, "INVALID_PAYLOAD"),
    ],
)
async def test_one_bad_file_refuses_the_whole_import(hub, entry, code):
    with refused(code):
        await hub.admin.post("/v1/harness/import", harness="claude-code", files=[*entries(PROJECT), entry])
    assert await hub.admin.get("/v1/assets") == []


async def test_a_large_import_that_is_refused_at_its_commit_leaves_no_bytes(hub):
    key, count = new_key(), "SELECT count(*) FROM blobs"
    large = {f"s{n}/SKILL.md": skill(f"s{n}", "x" * 60_000) for n in range(20)}
    await send(hub.admin, PROJECT, idempotencyKey=key)
    before = hub.services.db.value(count)
    with refused("IDEMPOTENCY_MISMATCH"):
        await send(hub.admin, large, idempotencyKey=key)
    assert hub.services.db.value(count) == before
    ids = await publish(hub, large)
    exported = await hub.admin.get(f"/v1/assets/{ids['s0']}/harness-export", target="claude-code")
    assert exported["files"][0]["base64"] == entries(large)[0]["base64"]


async def test_an_import_does_not_make_expired_evidence_look_damaged(hub, upstream):
    await hub.provider("up", upstream.http())
    agent = await hub.admin.agent()
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"callBodiesDays": 1}))
    call = await agent.call("up.echo", {"text": "old"})
    await hub.skip(2 * DAY)
    await until(
        lambda: hub.services.db.value("SELECT inline = x'' FROM blobs WHERE sha256 = ?", call["sha256"])
    )
    await send(agent, PROJECT)
    with refused("BODY_EXPIRED"):
        await agent.get(f"/v1/evidence/{call['evidenceId']}/content")


async def test_an_import_needs_the_right_to_propose_in_its_scope(hub):
    await hub.scope("other")
    with refused("FORBIDDEN_ACTION"):
        await send(await hub.person("gus", "guest"), PROJECT)
    with refused("FORBIDDEN_SCOPE"):
        await send(hub.admin, PROJECT, scope="other")


async def test_the_limits_are_settings(tmp_path):
    async with local_hub(tmp_path / "data", max_import_files=4, max_import_bytes=1000) as hub:
        with refused("BODY_TOO_LARGE", "4 files"):
            await send(hub.admin, {f"s{n}/SKILL.md": skill(f"s{n}") for n in range(5)})
        with refused("BODY_TOO_LARGE"):
            await send(hub.admin, {"a/SKILL.md": skill("a", "x" * 1000)})


async def test_hooks_and_servers_are_drafts_that_can_be_neither_approved_nor_exported(hub):
    reply = await send(hub.admin, CONFIGS)
    assert (reply["approvalId"], reply["deduplicated"]) == (None, False)
    assert await send(hub.admin, CONFIGS) == reply | {"deduplicated": True}
    assert {draft["kind"] for draft in reply["drafts"]} == {"hook-draft", "provider-draft"}
    assert await hub.admin.get("/v1/providers") == []
    for draft in reply["drafts"]:
        shown = await hub.admin.get(f"/v1/assets/{draft['id']}")
        assert "example.com" not in str(shown)
        with refused("NO_HARNESS_PROJECTION"):
            await hub.admin.get(f"/v1/assets/{draft['id']}/harness-export", target="codex")
        revision = records.revision(hub.services.db, shown["revisions"][0]["revisionId"])
        change = records.asset(hub.services.db, draft["id"]), revision
        with refused("STATE_CONFLICT"):
            await hub.services.writer.submit(changes.request, hub.caller(hub.admin), "Try", [change])


async def test_search_matches_every_word_in_a_name_or_description_within_ones_scopes(hub):
    await publish(
        hub, {"a/SKILL.md": skill("a", description="Überprüft PDF files"), "pdf/SKILL.md": skill("pdf")}
    )
    await hub.scope("other")

    async def names(api, **query):
        return [asset["name"] for asset in await api.get("/v1/harness/assets", **query)]

    assert await names(hub.admin, q="pdf") == ["a", "pdf"]
    assert await names(hub.admin, q="überprüft pdf") == ["a"]
    assert await names(hub.admin, q="%") == await names(hub.admin, kind="agent") == []
    assert await names(await hub.person("olga", scope="other")) == []


async def test_importing_an_outdated_install_proposes_no_way_back(hub, tmp_path):
    cli = Cli(hub, tmp_path)
    await publish(hub, {"a/SKILL.md": skill("a")})
    await cli("install", "a", "--target", "claude-code", "--dir", "project")
    await publish(hub, {"a/SKILL.md": skill("a", "Newer")})
    reply = await cli.json("import", "project")
    assert (reply["approvalId"], reply["deduplicated"]) == (None, True)
