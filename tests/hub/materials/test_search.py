import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from store import blobs
from store.materials import originals, search, texts
from store.materials.records import Content
from tests.hub.materials.transfers import LARGE, upload
from tests.hubs import local_hub, refused

DOCUMENTS = {
    "en.md": "\ufeffThe \x1b[1;31mCafé's rate-limit is 40.\r\nAsk NEAR the desk, OR don't.",
    "zh.txt": "网关在周一升级。凭据不出Hub。",
    "notes": "升到三级的网",
}
LONG = "first " + "filler 填充 " * 12_000 + "last 网关"


async def found(api, query, **more):
    return [item["name"] for item in (await api.get("/v1/materials/search", query=query, **more))["items"]]


async def indexed(hub):
    with trio.fail_after(30):
        while search.pending(hub.services.db):
            await hub.services.writer.submit(lambda tx: None)


async def test_words_are_found_in_english_and_chinese_and_are_never_syntax(hub):
    for name, text in DOCUMENTS.items():
        await upload(hub.admin, name, text.encode())
    expected = {
        "the CAFE": ["en.md"],
        "rate-limit": ["en.md"],
        "limit-rate": [],
        "cafe 网关": [],
        "网": ["notes", "zh.txt"],
        "升级": ["zh.txt"],
        "级凭": [],
        "升级。凭据": ["zh.txt"],
        "不出hub 周一": ["zh.txt"],
        "notes": ["notes"],
        'NEAR( "desk" OR \x00': ["en.md"],
        "desk OR 网关": [],
        "des*": [],
        "words:desk": [],
    }
    assert {query: await found(hub.admin, query) for query in expected} == expected


@pytest.mark.parametrize("query", ["", '"*"', "a " * 17, "a" * 201])
async def test_a_query_without_words_or_past_the_limits_is_refused(hub, query):
    with refused("INVALID_PAYLOAD"):
        await found(hub.admin, query)


async def test_hits_are_filtered_before_they_are_paged(hub):
    ann = await hub.person("ann")
    await hub.scope("other")
    olga = await hub.person("olga", scope="other")
    for name in "abc":
        await upload(ann, name, b"needle")
        await upload(hub.admin, name, b"needle", private="true")
        await upload(olga, name, b"needle")
    await upload(ann, "b", b"no longer")
    first = await ann.get("/v1/materials/search", query="needle", limit=1)
    second = await ann.get("/v1/materials/search", query="needle", limit=1, cursor=first["cursor"])
    assert [(page["items"][0]["name"], page["hasMore"]) for page in (first, second)] == [
        ("c", True),
        ("a", False),
    ]


async def test_a_large_text_is_indexed_later_and_other_bytes_say_why_not(hub):
    text = await upload(hub.admin, "long.txt", LONG.encode())
    binary = await upload(hub.admin, "large.bin", LARGE)
    assert text["search"] == "pending"
    assert (await upload(hub.admin, "wide.txt", "first".encode("utf-16")))["search"] == "not-utf-8"
    await indexed(hub)
    [hit] = (await hub.admin.get("/v1/materials/search", query="网关 first"))["items"]
    assert (hit["id"], hit["search"]) == (text["id"], "indexed")
    assert hit["excerpt"].endswith("last 网关")
    assert (await hub.admin.get(f"/v1/materials/{binary['id']}"))["search"] == "not-utf-8"


async def test_indexing_goes_on_after_a_restart_where_it_stopped(tmp_path):
    passages = list(texts.passages([LONG]))

    def begin(tx):
        content = Content("long.txt", blobs.prepare(tx.folder, LONG.encode()), "text/plain")
        originals.upload(tx, hub.caller(hub.admin), None, content, False)
        search.add(tx, search.pending(tx)[0].record_id, passages[0])
        tx.signals.clear()

    async with local_hub(tmp_path) as hub:
        await hub.services.writer.submit(begin)
        assert (await hub.admin.get("/v1/materials/search", query="last"))["indexing"] == 1
    async with local_hub(tmp_path) as hub:
        await indexed(hub)
        assert hub.services.db.values("SELECT text FROM passages WHERE NOT is_name ORDER BY id") == passages


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text("ab网关 ,", min_size=1, max_size=12), st.integers(-220, 20), st.integers(500, 9000))
def test_no_phrase_is_cut_and_no_word_made_up_where_passages_meet(unit, shift, chunk):
    phrase = "-".join(f"word{number}" for number in range(29))
    filler = (f"{unit} " * texts.PASSAGE_CHARACTERS)[: texts.PASSAGE_CHARACTERS + shift]
    text = f"{filler} {phrase} {filler}"
    passages = list(texts.passages(text[at : at + chunk] for at in range(0, len(text), chunk)))
    assert any(phrase in passage for passage in passages)
    assert {word for passage in passages for word in texts.words(passage)} <= set(texts.words(text))
