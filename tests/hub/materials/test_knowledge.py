"""Artifacts, claims, snapshots and lists."""

from store import jsontext
from store.jsontext import sha256
from tests.hub.materials.transfers import download, upload
from tests.hubs import refused


async def make(api, source, text, **more):
    recipe = {"method": "summary", "methodVersion": "1", "contractVersion": "1"} | more
    return await api.post("/v1/artifacts", name="out.txt", text=text, sources=[source["id"]], **recipe)


async def claim(api, *cites, statement="The limit is forty.", **more):
    return await api.post("/v1/claims", statement=statement, origin="model", cites=list(cites), **more)


async def listed(api, **query):
    return [item["id"] for item in (await api.get("/v1/materials", **query))["items"]]


async def read_privately(hub, api, folder, **declaration):
    """The ids of the evidence and of the original that a direct call leaves."""
    (folder / "a.txt").write_text("forty")
    await hub.provider("docs", {"folder": str(folder)}, declaration=declaration)
    evidence_id = (await api.call("docs.read", {"path": "a.txt"}))["evidenceId"]
    return evidence_id, *await listed(api, kind="original")


async def test_the_same_work_on_the_same_bytes_has_the_same_id(hub):
    source, copy, other = [await upload(hub.admin, *each) for each in (("a", b"1"), ("b", b"1"), ("c", b"2"))]
    first = await make(hub.admin, source, "out")
    assert await make(hub.admin, copy, "out") == first | {"deduplicated": True}
    await hub.scope("other")
    olga = await hub.person("olga", scope="other")
    different = [
        await make(hub.admin, other, "out"),
        await make(olga, await upload(olga, "a", b"1"), "out"),
        *[
            await make(hub.admin, source, "out", **{key: "2"})
            for key in ("method", "methodVersion", "contractVersion")
        ],
    ]
    assert len({first["id"], *(each["id"] for each in different)}) == 6


async def test_a_reused_id_opens_no_record_of_another(hub):
    ann, bob = await hub.person("ann"), await hub.person("bob")
    anns = await make(ann, await upload(ann, "a", b"1", private="true"), "for Ann")
    assert anns["private"]
    with refused("TARGET_NOT_FOUND"):
        await download(bob, anns["id"])
    bobs = await make(bob, await upload(bob, "a", b"1"), "for all")
    assert (bobs["id"], bobs["deduplicated"]) == (anns["id"], False)
    assert await download(bob, anns["id"]) == b"for all"
    assert await download(ann, anns["id"], sha256=anns["sha256"]) == b"for Ann"
    with refused("TARGET_NOT_FOUND"):
        await download(bob, anns["id"], sha256=anns["sha256"])


async def test_a_claim_is_knowledge_only_while_it_is_published(hub):
    ann = await hub.person("ann")
    source = await upload(ann, "a", b"40")
    proposal = await claim(ann, source["id"])

    async def standing():
        found = (await ann.get("/v1/materials/search", query="forty"))["items"]
        assert [item["id"] for item in found] == await listed(ann, kind="claim")
        return (await ann.get(f"/v1/materials/{proposal['id']}"))["state"], len(found)

    assert await standing() == ("proposed", 0)
    assert await claim(ann, source["id"]) == proposal | {"deduplicated": True}
    await hub.admin.decide(proposal)
    assert await standing() == ("published", 1)
    assert jsontext.decode(await download(ann, proposal["id"])) == {
        "statement": "The limit is forty.",
        "origin": "model",
        "cites": [{"id": source["id"], "sha256": source["sha256"]}],
    }
    await hub.admin.post(f"/v1/assets/{proposal['assets'][0]['id']}/disable")
    assert await standing() == ("withdrawn", 0)


async def test_a_claim_waits_for_the_claims_that_it_cites(hub):
    first = await claim(hub.admin, (await upload(hub.admin, "a", b"40"))["id"])
    second = await claim(hub.admin, first["id"], statement="So fifty is too many.")
    with refused("DEPENDENCY_NOT_APPROVED"):
        await hub.admin.decide(second)
    await hub.admin.decide(first)
    assert (await hub.admin.decide(second))["status"] == "approved"


async def test_private_grounds_are_shared_only_on_their_owners_word(hub, tmp_path_factory):
    ann = await hub.person("ann")
    cited = await read_privately(hub, ann, tmp_path_factory.mktemp("docs"))
    with refused("STATE_CONFLICT", "is private"):
        await claim(ann, *cited)
    with refused("TARGET_NOT_FOUND"):
        await claim(hub.admin, *cited, share=True)
    await claim(ann, *cited, share=True)
    for material_id in cited:
        assert b"forty" in await download(hub.admin, material_id)
    assert not (await claim(ann, *cited, statement="Shared before."))["deduplicated"]
    with refused("TARGET_NOT_FOUND"):  # the call itself, with its arguments, stays private
        await hub.admin.get(f"/v1/evidence/{cited[0]}")


async def test_what_a_provider_keeps_to_its_readers_cannot_be_shared(hub, tmp_path_factory):
    ann = await hub.person("ann")
    evidence_id, original_id = await read_privately(
        hub, ann, tmp_path_factory.mktemp("docs"), readers=["ann"]
    )
    derived = await make(ann, {"id": original_id}, "summary")
    for material_id in (evidence_id, original_id, derived["id"]):
        with refused("SOURCE_FORBIDDEN"):
            await claim(ann, material_id, share=True)


async def test_a_claim_cites_nothing_of_another_scope(hub):
    await hub.scope("other")
    source = await upload(hub.admin, "a", b"1")
    await hub.person("ann")
    with refused("INVALID_PAYLOAD", "another scope"):
        await claim(await hub.person("ann", scope="other"), source["id"], scope="other")


async def test_a_snapshot_keeps_its_revisions_and_is_as_private_as_they_are(hub):
    a, b = await upload(hub.admin, "a", b"1"), await upload(hub.admin, "b", b"2", private="true")
    snapshot = await hub.admin.post("/v1/snapshots", name="release", items=[b["id"], a["id"]])
    await upload(hub.admin, "a", b"changed")
    again = await hub.admin.post("/v1/snapshots", name="release", items=[a["id"], b["id"], a["id"]])
    assert again == snapshot | {"deduplicated": True}
    body = await download(hub.admin, snapshot["id"])
    assert sha256(body) == snapshot["sha256"]
    assert {item["id"]: item["sha256"] for item in jsontext.decode(body)} == {
        m["id"]: m["sha256"] for m in (a, b)
    }
    with refused("TARGET_NOT_FOUND"):
        await download(await hub.person("ann"), snapshot["id"])


async def test_pages_are_full_of_what_the_caller_may_read(hub, tmp_path_factory):
    ann = await hub.person("ann")
    expected = list(await read_privately(hub, ann, tmp_path_factory.mktemp("docs")))
    for number in range(4):
        await upload(hub.admin, f"hidden {number}", b"", private="true")
        expected.append((await upload(hub.admin, f"open {number}", b""))["id"])
    pages = [await ann.get("/v1/materials", limit=2)]
    while pages[-1]["hasMore"]:
        pages.append(await ann.get("/v1/materials", limit=2, cursor=pages[-1]["cursor"]))
    assert [len(page["items"]) for page in pages] == [2, 2, 2]
    ids = [item["id"] for page in pages for item in page["items"]]
    assert (ids[:4], set(ids[4:])) == (expected[:1:-1], set(expected[:2]))
    assert await listed(hub.admin, kind="evidence") == []


async def test_a_list_has_a_sources_current_revision_unless_it_is_of_that_source(hub):
    old, new = await upload(hub.admin, "a", b"1"), await upload(hub.admin, "a", b"2")
    assert await listed(hub.admin) == [new["id"]]
    assert await listed(hub.admin, source=old["sourceId"]) == [new["id"], old["id"]]
