import trio

from hub.client import Client
from hub.client.materials import Materials
from tests.cli import Cli
from tests.hub.materials.transfers import LARGE
from tests.hubs import local_hub


async def test_a_file_goes_up_and_comes_down_without_replacing_anything(hub, tmp_path):
    cli = Cli(hub, tmp_path)
    (tmp_path / "a.bin").write_bytes(LARGE)
    original = await cli.json("upload", "a.bin", "--propose")
    assert (await hub.admin.decide(original["proposal"]))["status"] == "approved"
    assert (await cli("materials", "download", original["id"])).stdout_bytes == LARGE
    (tmp_path / "mine").write_text("mine")
    await cli.refused("STATE_CONFLICT", "materials", "download", original["id"], "-o", "mine")
    assert (tmp_path / "mine").read_text() == "mine"
    await cli("materials", "download", original["id"], "-o", "mine", "--force")
    assert (tmp_path / "mine").read_bytes() == LARGE


async def test_notes_are_found_cited_and_frozen(hub, tmp_path):
    cli = Cli(hub, tmp_path)
    note = await cli.json("upload", "-", "--name", "note", stdin="\x1b[2J网关 limit")
    assert r"\x1b[2J网关 limit" in (await cli("materials", "search", "网关")).stdout
    claim = await cli.json(
        "materials", "claim", "It has a limit.", "--origin", "person", "--cite", note["id"]
    )
    assert "proposed" in (await cli("materials", "show", claim["id"])).stdout
    snapshot = await cli.json("materials", "snapshot", "today", note["id"], claim["id"])
    assert [item["id"] for item in (await cli.json("materials"))["items"]] == [snapshot["id"], note["id"]]
    assert "--cursor" in (await cli("materials", "list", "--limit", "1")).stderr


async def test_an_upload_says_what_is_wrong_with_it(tmp_path):
    async with local_hub(tmp_path / "data", max_original_bytes=100) as hub:
        cli = Cli(hub, tmp_path)
        assert "100 bytes" in await cli.refused("BODY_TOO_LARGE", "upload", "-", "--name", "a", stdin=LARGE)
        assert "--name" in await cli.refused("INVALID_PAYLOAD", "upload", "-", stdin="a")
        assert "not UTF-8" in (await cli("upload", "-", "--name", "a", stdin="a".encode("utf-16"))).stderr


async def test_the_client_keeps_an_artifact(hub):
    def keep():
        with Client(hub.url, hub.admin.token) as client:
            materials = Materials(client)
            sources = [materials.upload("in", b"1")["id"]]
            made = materials.artifact(
                "out", LARGE, sources, method="m", methodVersion="1", contractVersion="1"
            )
            return materials.download(made["id"])

    assert await trio.to_thread.run_sync(keep) == LARGE


async def test_a_connector_is_added_in_one_command(hub, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "a.txt").write_text("from the folder")
    cli = Cli(hub, home)
    await cli("provider", "add", "docs", "--folder", ".", "--yes")
    assert "from the folder" in (await cli("call", "docs.read", '{"path": "a.txt"}')).stdout
    await cli("provider", "add", "self", "--url", hub.url, "--connector", "http-get", "--yes")
    assert "ok" in (await cli("call", "self.get", '{"path": "healthz"}')).stdout
