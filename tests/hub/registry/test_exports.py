import base64

from hub.operations import primitives
from tests.hub.registry.uploads import publish, send, skill
from tests.hubs import refused


async def export(api, asset_id, target="claude-code", **more):
    return await api.get(f"/v1/assets/{asset_id}/harness-export", target=target, **more)


def text(exported):
    return base64.b64decode(exported["files"][0]["base64"]).decode()


async def test_only_an_approved_revision_of_a_running_asset_is_exported(hub):
    proposal = await send(hub.admin, {"a/SKILL.md": skill("a", "One")})
    asset_id = proposal["assets"][0]["id"]
    with refused("SOURCE_NOT_APPROVED"):
        await export(hub.admin, asset_id)
    await hub.admin.decide(proposal)
    second = await send(hub.admin, {"a/SKILL.md": skill("a", "Two")})
    assert text(await export(hub.admin, asset_id)) == skill("a", "One")
    with refused("SOURCE_NOT_APPROVED"):
        await export(hub.admin, asset_id, revision=2)
    await hub.admin.decide(second)
    assert text(await export(hub.admin, asset_id)) == skill("a", "Two")
    assert text(await export(hub.admin, asset_id, revision=1)) == skill("a", "One")
    await hub.admin.post(f"/v1/assets/{asset_id}/disable")
    with refused("SOURCE_NOT_APPROVED"):
        await hub.admin.post("/v1/harness/fetch", assets=[{"id": asset_id, "revision": 1}], targets=["pi"])


async def test_an_export_names_its_origin_and_stays_within_the_scope(hub):
    ids = await publish(hub, {"a/SKILL.md": skill("a", description="Use when: needed")})
    exported = await export(await hub.person("gus", "guest"), ids["a"], "pi")
    provenance = exported["provenance"]
    assert exported["files"][0]["path"] == ".pi/skills/a/SKILL.md"
    assert provenance["sha256"] == (await hub.admin.get(f"/v1/assets/{ids['a']}"))["sha256"]
    assert provenance["exportedSha256"] == exported["files"][0]["sha256"] != provenance["sourceSha256"]
    with refused("INVALID_PAYLOAD", "not a known harness"):
        await export(hub.admin, ids["a"], "vim")
    await hub.scope("other")
    outsider = await hub.person("olga", scope="other")
    with refused("TARGET_NOT_FOUND"):
        await export(outsider, ids["a"])
    with refused("TARGET_NOT_FOUND"):
        await outsider.post("/v1/harness/fetch", assets=[{"id": ids["a"]}], targets=["pi"])


async def test_a_large_fetch_ends_early_and_never_empty(hub, monkeypatch):
    monkeypatch.setattr(primitives, "REPLY_BYTES", 10)
    ids = await publish(hub, {"a/SKILL.md": skill("a"), "b/SKILL.md": skill("b")})
    wanted = [{"id": asset_id} for asset_id in ids.values()]
    reply = await hub.admin.post("/v1/harness/fetch", assets=wanted, targets=["pi"])
    assert [revision["name"] for revision in reply["revisions"]] == ["a"]


async def test_the_hub_records_who_received_which_revision_of_an_instruction(hub):
    mia = await hub.person("mia")
    asset_id = (await publish(hub, {"CLAUDE.md": "One\n"}))["claude"]
    await export(hub.admin, asset_id)
    await publish(hub, {"CLAUDE.md": "Two\n"})
    for _ in range(2):
        await mia.post("/v1/harness/fetch", assets=[{"id": asset_id}], targets=["codex"])

    async def seen_by(api):
        rows = await api.get(f"/v1/assets/{asset_id}/deliveries")
        return [(row["person"], row["revision"], row["target"]) for row in rows]

    assert await seen_by(hub.admin) == [("mia", 2, "codex"), ("admin", 1, "claude-code")]
    assert await seen_by(mia) == [("mia", 2, "codex")]


async def test_an_export_that_repeats_a_key_gives_the_files_again(hub):
    asset_id = (await publish(hub, {"CLAUDE.md": "One\n"}))["claude"]
    first = await export(hub.admin, asset_id, idempotencyKey="key-0001")
    assert "One" in text(first)
    assert await export(hub.admin, asset_id, idempotencyKey="key-0001") == first
