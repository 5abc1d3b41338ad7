import base64
import os

import pytest

from store import blobs, jsontext
from store.ids import HOUR
from store.jsontext import sha256
from store.materials import originals
from tests.hub.materials.transfers import LARGE, blob_files, download, upload
from tests.hubs import local_hub, new_key, refused


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbfone\r\ntwo", LARGE], ids=["empty", "small", "large"])
async def test_an_original_comes_back_as_it_went_in_by_either_form(hub, data):
    raw = await upload(hub.admin, "报告 1.md", data, sha256=sha256(data))
    inline = await hub.admin.post("/v1/originals", name="报告 1.md", base64=base64.encodebytes(data).decode())
    assert (raw["size"], raw["mediaType"], raw["revision"]) == (len(data), "text/markdown", 1)
    assert (inline["id"], inline["deduplicated"]) == (raw["id"], True)
    assert await download(hub.admin, raw["id"]) == data


async def test_a_page_is_never_sent_in_a_form_that_a_browser_runs(hub):
    page = await upload(hub.admin, "page.html", b"<script>alert(1)</script>")
    headers = (await hub.admin.request("GET", page["downloadPath"])).headers
    assert (headers["content-disposition"], headers["content-security-policy"]) == ("attachment", "sandbox")
    assert headers["x-content-sha256"] == page["sha256"]
    with refused("INVALID_PAYLOAD", "media type"):
        await upload(hub.admin, "page.html", b"", mediaType="text/html\r\nset-cookie: a=b")


async def test_a_source_changes_only_when_its_bytes_do(hub):
    one, same, two, back = [await upload(hub.admin, "a.txt", data) for data in (b"1", b"1", b"2", b"1")]
    assert [each["revision"] for each in (one, same, two, back)] == [1, 1, 2, 1]
    events = hub.services.db.rows("SELECT type, facts FROM outbox WHERE type LIKE 'source.%' ORDER BY seq")
    assert [(kind, jsontext.decode(facts)["originalId"]) for kind, facts in events] == [
        ("source.created", one["id"]),
        ("source.changed", two["id"]),
        ("source.changed", one["id"]),
    ]


async def test_a_key_stands_for_the_bytes_too(hub):
    key = new_key()
    first = await upload(hub.admin, "a.txt", b"1", idempotencyKey=key)
    second = await upload(hub.admin, "a.txt", b"2")
    assert await upload(hub.admin, "a.txt", b"1", idempotencyKey=key) == first | {"deduplicated": True}
    assert await upload(hub.admin, "a.txt", b"2") == second | {"deduplicated": True}  # still the current one
    with refused("IDEMPOTENCY_MISMATCH"):
        await upload(hub.admin, "a.txt", b"3", idempotencyKey=key)


async def test_a_refused_upload_leaves_no_file(tmp_path):
    async def undeclared():
        yield LARGE
        yield b"!"

    async with local_hub(tmp_path, max_original_bytes=len(LARGE)) as hub:
        for content in (LARGE + b"!", undeclared()):
            with refused("BODY_TOO_LARGE"):
                await upload(hub.admin, "a", content)
        with refused("BODY_TOO_LARGE"):
            await hub.admin.post("/v1/originals", name="a", text="x" * (len(LARGE) + 1))
        with refused("SOURCE_HASH_MISMATCH", "Nothing was stored"):
            await upload(hub.admin, "a", LARGE, sha256=sha256(b"other"))
        with refused("FORBIDDEN_ACTION"):
            await upload(await hub.person("gus", "guest"), "a", LARGE)
        assert blob_files(hub) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"plain text", "Name the original"),
        ({"name": "a"}, "either text or base64"),
        ({"name": "a", "text": "x", "base64": "eA=="}, "either text or base64"),
        ({"name": "a", "base64": "e?A="}, "cannot be decoded"),
        ({"name": "a\x1b[2J", "text": "x"}, "on one line"),
    ],
)
async def test_a_bad_upload_is_refused_with_its_cause(hub, body, cause):
    response = await hub.admin.request("POST", "/v1/originals", body)
    assert response.status_code == 400
    assert cause in response.text


async def test_a_form_is_not_taken_for_the_file_in_it(hub):
    response = await hub.admin.request("POST", "/v1/originals?name=a.txt", files={"file": b"text"})

    assert (response.status_code, "--data-binary" in response.text) == (400, True)
    assert (await hub.admin.get("/v1/materials"))["items"] == []


async def test_knowing_the_name_or_the_bytes_of_a_private_original_gives_nothing(hub):
    ann = await hub.person("ann")
    await hub.scope("other")
    secret = await upload(ann, "plan.txt", b"secret", private="true")
    public = await upload(hub.admin, "plan.txt", b"secret")
    assert (public["deduplicated"], public["revision"]) == (False, 1)
    for api, material in ((hub.admin, secret), (await hub.person("olga", scope="other"), public)):
        with refused("TARGET_NOT_FOUND"):
            await download(api, material["id"])


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(LARGE[:-1] + b"?"), os.remove])
async def test_a_damaged_file_is_never_sent_and_uploading_it_again_mends_it(hub, damage):
    original = await upload(hub.admin, "a", LARGE)
    damage(blobs.path_of(hub.folder, original["sha256"]))
    with refused("SOURCE_HASH_MISMATCH"):
        await download(hub.admin, original["id"])
    await upload(hub.admin, "a", LARGE)
    assert await download(hub.admin, original["id"]) == LARGE


async def test_damaged_bytes_in_the_database_are_never_sent_and_can_be_mended(hub):
    original = await upload(hub.admin, "a", b"right")
    await hub.services.writer.submit(lambda tx: tx.run("UPDATE blobs SET inline = ?", b"wrong"))
    with refused("SOURCE_HASH_MISMATCH"):
        await download(hub.admin, original["id"])
    await upload(hub.admin, "a", b"right")
    assert await download(hub.admin, original["id"]) == b"right"


async def test_damage_during_a_download_stops_it(hub):
    checked = blobs.check(hub.folder, blobs.prepare(hub.folder, LARGE).sha256)
    checked.path.write_bytes(LARGE[:-1] + b"?")
    assert LARGE.startswith(checked.piece(0))
    with refused("SOURCE_HASH_MISMATCH"):
        checked.piece(len(checked.pieces) - 1)


async def test_only_a_decision_makes_an_original_approved(hub):
    first, second = await upload(hub.admin, "tree.json", b"1"), await upload(hub.admin, "tree.json", b"2")
    [scope_id] = hub.caller(hub.admin).grants

    def approved(reference):
        return originals.approved(hub.services.db, scope_id, reference).id

    proposal = await hub.admin.post(f"/v1/originals/{first['id']}/propose")
    with refused("SOURCE_NOT_APPROVED"):
        approved("tree.json")
    await hub.admin.decide(proposal)
    assert approved("tree.json") == first["id"]
    with refused("SOURCE_NOT_APPROVED"):
        approved(second["id"])
    await hub.admin.decide(await hub.admin.post(f"/v1/originals/{second['id']}/propose"))
    assert (approved("tree.json"), approved(first["id"])) == (second["id"], first["id"])
    await hub.admin.post(f"/v1/assets/{proposal['assets'][0]['id']}/disable")
    with refused("SOURCE_NOT_APPROVED"):
        approved(first["id"])


async def test_a_private_original_cannot_be_proposed(hub):
    secret = await upload(hub.admin, "a", b"1", private="true")
    with refused("STATE_CONFLICT", "private"):
        await hub.admin.post(f"/v1/originals/{secret['id']}/propose")


async def test_old_files_without_a_record_are_swept(hub):
    kept = await upload(hub.admin, "a", LARGE)
    orphan = blobs.prepare(hub.folder, LARGE + b"orphan")
    (hub.folder.blobs / "incoming" / "left-by-a-crash").write_bytes(b"part")
    fresh = blobs.prepare(hub.folder, LARGE + b"about to be held")
    soon = hub.now() / 1000 + 2 * 3600
    os.utime(blobs.path_of(hub.folder, fresh.sha256), (soon, soon))
    await hub.skip(2 * HOUR)
    while blobs.SWEEPING.next_due(hub.services.db) <= hub.now():
        await hub.services.writer.submit(blobs.SWEEPING.step)
    assert blob_files(hub) == sorted([kept["sha256"], fresh.sha256])
    with refused("STORE_UNAVAILABLE", "Send them again"):
        await hub.services.writer.submit(blobs.hold, orphan)


async def test_bytes_stay_until_their_last_holder_releases_them(hub):
    submit, blob = hub.services.writer.submit, blobs.prepare(hub.folder, b"held twice")
    await submit(blobs.hold, blob)
    await submit(blobs.hold, blob)
    await submit(blobs.release, blob.sha256)
    assert blobs.find(hub.services.db, blob.sha256) == blob
    await submit(blobs.release, blob.sha256)
    with refused("BODY_EXPIRED"):
        blobs.read(hub.folder, blobs.find(hub.services.db, blob.sha256))
