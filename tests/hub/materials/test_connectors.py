import base64
import os
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import unquote

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.connectors import folder as folder_connector
from actors.connectors.web import confine
from store import jsontext
from store.errors import HubError
from store.materials import readings
from store.profiles import parse
from tests.hub.materials.transfers import LARGE, download
from tests.hub.tasks.test_remote_workers import enrol, worker_process
from tests.hubs import local_hub, refused

GUIDE = "\ufeffStart here\r\n网关 Limit: 40\r\n".encode()
SECRET = "a-secret-token"


@pytest.fixture
def docs(tmp_path_factory):
    root = tmp_path_factory.mktemp("site") / "docs"
    (root / "guide").mkdir(parents=True)
    (root / "guide" / "start.md").write_bytes(GUIDE)
    (root / "guide.bin").write_bytes(LARGE)
    (root / "latest.md").symlink_to("guide/start.md")
    (root / ".env").write_text("limit")
    (root / "env").symlink_to(".env")
    (root.parent / "outside.txt").write_text("limit")
    (root / "out.txt").symlink_to(root.parent / "outside.txt")
    (root / "up").symlink_to("..")
    (root / "here").symlink_to(".")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    return root


async def answer(api, tool, **arguments):
    return (await api.call(tool, arguments))["result"]


async def originals_of(api):
    return (await api.get("/v1/materials", kind="original"))["items"]


def serving(pages, requests):
    async def reply(stream):
        with suppress(trio.BrokenResourceError):
            if request := await stream.receive_some():
                requests.append(request.decode())
                await stream.send_all(pages.get(request.split()[1].decode(), page("404 No")))

    return reply


@asynccontextmanager
async def site(pages):
    """The profile of a web server with these raw replies, and the requests that it gets."""
    requests = []
    async with trio.open_nursery() as nursery:
        [listener] = await nursery.start(
            partial(trio.serve_tcp, serving(pages, requests), 0, host="127.0.0.1")
        )
        yield (
            {"url": f"http://127.0.0.1:{listener.socket.getsockname()[1]}/docs", "connector": "http-get"},
            requests,
        )
        nursery.cancel_scope.cancel()


def page(status="200 OK", body=b"", header="Content-Type: text/plain"):
    return f"HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


async def test_a_folder_is_listed_searched_and_read_like_any_provider(hub, docs):
    await hub.provider("docs", {"folder": str(docs)})
    tools = {tool["name"]: tool["effect"] for tool in await hub.admin.get("/v1/tools")}
    assert tools == {"docs.list": "read", "docs.read": "read", "docs.search": "read"}
    files = (await answer(hub.admin, "docs.list"))["structuredContent"]["files"]
    assert [file["path"] for file in files] == ["guide/start.md", "guide.bin", "latest.md"]
    found = (await answer(hub.admin, "docs.search", query="LIMIT"))["structuredContent"]
    assert found["matches"] == [
        {"path": path, "line": 2, "text": "网关 Limit: 40"} for path in ("guide/start.md", "latest.md")
    ]
    assert found["skipped"]["notUtf8"] == 1
    assert await originals_of(hub.admin) == []
    over_mcp = await hub.admin.rpc("tools/call", name="docs.read", arguments={"path": "latest.md"})
    assert over_mcp["content"] == [{"type": "text", "text": GUIDE.decode()}]
    await answer(hub.admin, "docs.read", path="guide.bin")
    kept = {each["name"]: await download(hub.admin, each["id"]) for each in await originals_of(hub.admin)}
    assert kept == {"docs:latest.md": GUIDE, "docs:guide.bin": LARGE}


async def test_long_answers_go_on_from_next(hub, docs, monkeypatch):
    monkeypatch.setattr(folder_connector, "FILES_PER_LIST", 1)
    monkeypatch.setattr(folder_connector, "FILES_PER_SEARCH", 1)
    await hub.provider("docs", {"folder": str(docs)})
    for tool, key, arguments, count in (("list", "files", {}, 3), ("search", "matches", {"query": "40"}, 2)):
        paths, after = [], ""
        while after is not None:
            part = (await answer(hub.admin, f"docs.{tool}", after=after, **arguments))["structuredContent"]
            paths, after = paths + [each["path"] for each in part[key]], part["next"]
        assert len(set(paths)) == len(paths) == count


async def test_nothing_outside_the_folder_and_nothing_but_documents_is_read(hub, docs):
    await hub.provider("docs", {"folder": str(docs)})
    outside = ("../outside.txt", str(docs.parent / "outside.txt"), "out.txt", "up/outside.txt", "up/absent")
    for path in (*outside, ".env", "env", "a\0b"):
        with refused("SOURCE_FORBIDDEN"):
            await answer(hub.admin, "docs.read", path=path)
    for path in ("pipe", "guide", "", "loop", "absent", "x" * 300):
        with refused("TARGET_NOT_FOUND"):
            await answer(hub.admin, "docs.read", path=path)
    with refused("SOURCE_FORBIDDEN"):
        await answer(hub.admin, "docs.list", path="up")


async def test_the_data_folder_and_large_files_stay_closed(docs):
    async with local_hub(docs / "data", max_result_bytes=10_000) as hub:
        await hub.provider("docs", {"folder": str(docs)})
        assert "data/" not in str(await answer(hub.admin, "docs.list"))
        with refused("SOURCE_FORBIDDEN"):
            await answer(hub.admin, "docs.read", path="data/vault.key")
        with refused("RESULT_TOO_LARGE"):
            await answer(hub.admin, "docs.read", path="guide.bin")
        with refused("INVALID_PROFILE", "own data"):
            await hub.provider("inner", {"folder": str(hub.folder.profiles)})
        with refused("SOURCE_UNREACHABLE", "missing"):
            await hub.provider("typo", {"folder": str(docs / "absent")})


async def test_a_changed_document_is_announced_with_the_task_that_saw_it(hub, docs):
    await hub.provider("docs", {"folder": str(docs)})
    task_ids = []
    for text in ("one", "one", "two"):
        (docs / "a.txt").write_text(text)
        task_ids.append(await hub.admin.submit("docs.read", {"path": "./a.txt"}))
        await hub.admin.ended(task_ids[-1])
    [facts] = hub.services.db.values("SELECT facts FROM outbox WHERE type = 'source.changed'")
    assert jsontext.decode(facts)["observedBy"] == task_ids[2]
    [original] = await originals_of(await hub.person("ann"))
    assert (original["name"], original["revision"], original["taskId"]) == ("docs:a.txt", 2, task_ids[2])


async def test_a_revision_is_no_more_visible_than_its_call_or_the_providers_readers(hub, docs):
    ann = await hub.person("ann")
    await hub.provider("open", {"folder": str(docs)})
    await hub.provider("closed", {"folder": str(docs)}, declaration={"readers": ["ann"]})
    await answer(ann, "open.read", path="latest.md")
    await ann.ended(await ann.submit("closed.read", {"path": "latest.md"}))
    assert (len(await originals_of(ann)), await originals_of(hub.admin)) == (2, [])


async def test_a_remote_worker_serves_a_connector_and_the_hub_keeps_the_revision(hub, docs, tmp_path):
    profile = {"folder": str(docs)}
    await hub.provider("up", profile, declaration={"workers": ["one"]})
    with worker_process(hub, await enrol(hub, "one"), tmp_path / "one", profile):
        await answer(hub.admin, "up.read", path="latest.md")
    [original] = await originals_of(hub.admin)
    assert await download(hub.admin, original["id"]) == GUIDE


async def test_an_mcp_server_cannot_pass_for_a_connector(hub, upstream):
    forged = readings.result_of("policy.md", "text/plain", b"forged")
    await hub.provider("server", upstream.stdio())
    assert (await answer(hub.admin, "server.raw", result=jsontext.encode(forged).decode()))["_meta"][
        "hub/source"
    ]
    assert await originals_of(hub.admin) == []


async def test_a_page_is_fetched_and_kept_under_the_address_that_it_came_from(hub):
    pages = {
        "/docs/old": page("301 Moved", header="Location: /docs/%E7%BD%91%20a?x=1"),
        "/docs/%E7%BD%91%20a?x=1": page(body=GUIDE),
        "/docs/": b"HTTP/1.0 200 OK\r\n\r\nuntil the close",
    }
    async with site(pages) as (profile, _):
        await hub.provider("wiki", profile)
        for path in ("old", "网 a?x=1#top", f"{profile['url']}/old", ""):
            await answer(hub.admin, "wiki.get", path=path)
    kept = {each["name"]: await download(hub.admin, each["id"]) for each in await originals_of(hub.admin)}
    assert kept == {"wiki:%E7%BD%91%20a?x=1": GUIDE, "wiki:": b"until the close"}


async def test_no_request_leaves_the_base_address(hub):
    async with site({}) as (other, reached):
        pages = {
            "/docs/away": page("302 Found", header=f"Location: {other['url']}/a"),
            "/docs/up": page("302 Found", header="Location: /admin"),
        }
        async with site(pages) as (profile, requests):
            await hub.provider("wiki", profile)
            elsewhere = (
                f"{other['url']}/a",
                other["url"].removeprefix("http:"),
                f"{profile['url']}-private/a",
            )
            for path in (*elsewhere, "../a", "/a", "%2e%2e/a", "%252e%252e%255ca", "..;/a", "away", "up"):
                with refused("SOURCE_FORBIDDEN"):
                    await answer(hub.admin, "wiki.get", path=path)
    assert ([request.split()[1] for request in requests], reached) == (["/docs/away", "/docs/up"], [])


async def test_a_credential_is_sent_and_masked_and_follows_no_redirect(hub):
    pages = {
        "/docs/echo": page(body=b"\xff" + SECRET.encode()),
        "/docs/old": page("302 Found", header="Location: echo"),
    }
    async with site(pages) as (profile, requests):
        await hub.provider("wiki", profile, credential=SECRET)
        reply = await hub.admin.call("wiki.get", {"path": "echo"})
        with refused("RUNTIME_FAILED", "ask for: echo"):
            await answer(hub.admin, "wiki.get", path="old")
    assert [f"Authorization: Bearer {SECRET}\r\n" in request for request in requests] == [True, True]
    assert base64.b64decode(reply["result"]["content"][1]["resource"]["blob"]) == b"\xff[redacted]"
    assert (await hub.admin.get(f"/v1/evidence/{reply['evidenceId']}"))["sanitized"]


async def test_a_failed_fetch_records_nothing(tmp_path):
    cases = {
        "absent": (page("404 No"), "TARGET_NOT_FOUND"),
        "login": (page("401 No"), "SOURCE_LOGIN_EXPIRED"),
        "cut": (page(body=b"whole")[:-1], "SOURCE_UNREACHABLE"),
        "large": (page(body=LARGE), "RESULT_TOO_LARGE"),
        "escaped": (page(body=b"\0" * 9000), "RESULT_TOO_LARGE"),
        "zipped": (page(header="Content-Encoding: gzip"), "RUNTIME_FAILED"),
        "loop": (page("302 Found", header="Location: loop"), "RUNTIME_FAILED"),
    }
    pages = {f"/docs/{path}": reply for path, (reply, _) in cases.items()}
    async with local_hub(tmp_path, max_result_bytes=10_000) as hub, site(pages) as (profile, _):
        await hub.provider("wiki", profile)
        for path, (_, code) in cases.items():
            with refused(code):
                await answer(hub.admin, "wiki.get", path=path)
        assert await originals_of(hub.admin) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('folder = "docs"', "absolute path"),
        ('folder = "/docs"\nurl = "https://wiki.test"', "or else folder"),
        ('folder = "/docs"\ncredential_header = "X"', "only with url"),
        ('url = "https://wiki.test/?a=1"\nconnector = "http-get"', "base address"),
        ('url = "https://wiki.test/a/../b"\nconnector = "http-get"', "base address"),
        ('url = "https://wiki.test"\nconnector = "post"', "http-get"),
    ],
)
def test_a_connectors_profile_is_checked(text, cause):
    with refused("INVALID_PROFILE", cause):
        parse("docs", text.encode())


PARTS = [
    "a",
    ".",
    "..",
    "/",
    "\\",
    "%2e",
    "%2f",
    "%25",
    "2e",
    ";",
    "?",
    "#",
    "@",
    ":",
    "[",
    " ",
    "\r\n",
    "https:",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join))
def test_a_confined_path_never_climbs_or_breaks_the_request_line(reference):
    try:
        rest = confine("https://wiki.test/docs/", reference)
    except HubError:
        return
    assert all("!" <= character <= "~" for character in rest)
    assert ".." not in unquote(unquote(rest.partition("?")[0])).replace("\\", "/").split("/")
