import json

import pytest

from store.profiles import Profiles
from tests.cli import Cli
from tests.hub.harness.folders import write
from tests.hub.registry.uploads import skill
from tests.hubs import refused
from tests.sandboxing import needs_sandbox
from tests.upstreams import tool

HOOK = {
    "name": "guard",
    "event": "beforeDispatch",
    "handler": "hooks/guard.sh",
    "language": "shell",
    "tools": ["*"],
}
HANDLERS = {"hooks/guard.sh": 'echo \'{"decision": "pass"}\'\n'}
BENCH = {"package": "test-bench", "profile": "up"}


@pytest.fixture
def hub(hub, upstream):
    upstream.set_tools([tool("look", {"readOnlyHint": True})])
    Profiles(hub.folder.profiles).write("up", upstream.http())
    return hub


def manifest(**fields):
    return {"schema": "product-line/1", "name": "lab", "tools": [BENCH]} | fields


async def propose(api, **fields):
    return await api.post("/v1/product-lines", manifest=manifest(**fields), handlers=HANDLERS)


async def tools(hub):
    return [one["name"] for one in await hub.admin.get("/v1/tools")]


async def states(hub):
    return {asset["name"]: asset["state"] for asset in await hub.admin.get("/v1/assets")}


async def remove(hub, proposal):
    await hub.admin.decide(await hub.admin.post(f"/v1/assets/{proposal['assets'][-1]['id']}/disable"))


@needs_sandbox
async def test_a_folder_is_installed_removed_and_restored_whole(hub, tmp_path):
    files = {
        "product-line.json": "\ufeff" + json.dumps(manifest(hooks=[HOOK])),
        "skills/a/SKILL.md": skill("a"),
    }
    folder, cli = write(tmp_path / "line", files | HANDLERS), Cli(hub, tmp_path)
    everything = ["test-bench", "guard", "a", "lab"]
    proposal = await cli.json("import", folder)
    assert [asset["name"] for asset in proposal["assets"]] == everything
    assert await tools(hub) == []
    await hub.admin.decide(proposal)
    approved = await hub.admin.get("/v1/assets")
    assert (await cli.json("install", "lab", "--target", "pi"))["installed"] == ["a"]

    removal = await cli.json("asset", "disable", "lab")
    assert await tools(hub) == ["test_bench.look"]
    await hub.admin.decide(removal)
    assert (await tools(hub), await states(hub)) == ([], dict.fromkeys(everything, "disabled"))

    assert (await cli.json("import", folder))["restored"]
    assert (await tools(hub), await hub.admin.get("/v1/assets")) == (["test_bench.look"], approved)


async def test_an_alias_wins_over_the_lines_prefix_then_the_packages_then_its_id(hub):
    steps = [
        (None, BENCH, "test_bench"),
        (None, BENCH | {"prefix": "package"}, "package"),
        ("line", BENCH | {"prefix": "package"}, "line"),
        ("line", BENCH | {"prefix": "package", "declaration": {"alias": "own"}}, "own"),
    ]
    for prefix, instance, expected in steps:
        await hub.admin.decide(await propose(hub.admin, prefix=prefix, tools=[instance]))
        assert await tools(hub) == [f"{expected}.look"]


async def test_two_instances_under_one_alias_are_refused_when_proposed(hub):
    with refused("TOOL_NAME_CONFLICT"):
        await propose(hub.admin, tools=[BENCH, BENCH | {"name": "second"}])
    assert await states(hub) == {}


@needs_sandbox
async def test_a_reinstall_takes_an_administrator_and_restores_only_what_the_removal_hid(hub):
    proposal = await propose(hub.admin, hooks=[HOOK])
    await hub.admin.decide(proposal)
    await hub.admin.post(f"/v1/assets/{proposal['assets'][0]['id']}/disable")
    await remove(hub, proposal)
    with refused("FORBIDDEN_ACTION"):
        await propose(await hub.person("mia"), hooks=[HOOK])
    await propose(hub.admin, hooks=[HOOK])
    assert await states(hub) == {"test-bench": "disabled", "guard": "running", "lab": "running"}


@needs_sandbox
async def test_a_new_revision_restores_what_it_keeps_and_drops_the_rest(hub):
    first = await propose(hub.admin, hooks=[HOOK])
    await hub.admin.decide(first)
    await remove(hub, first)
    second = await propose(hub.admin)
    assert await tools(hub) == []
    await hub.admin.decide(second)
    assert await states(hub) == {"test-bench": "running", "guard": "disabled", "lab": "running"}
    await hub.admin.decide(await propose(hub.admin, tools=[], hooks=[HOOK]))
    assert await states(hub) == {"test-bench": "disabled", "guard": "running", "lab": "running"}


async def test_what_another_line_holds_too_stays(hub):
    await hub.admin.decide(await propose(hub.admin, name="other"))
    proposal = await propose(hub.admin)
    await hub.admin.decide(proposal)
    await remove(hub, proposal)
    assert await tools(hub) == ["test_bench.look"]


@pytest.mark.parametrize("handler", ["../outside.sh", "missing.sh"])
async def test_a_handler_must_be_in_the_lines_folder(hub, tmp_path, handler):
    line = json.dumps(manifest(hooks=[HOOK | {"handler": handler}]))
    write(tmp_path, {"outside.sh": "true", "line/product-line.json": line})
    assert handler in await Cli(hub, tmp_path).refused("INVALID_PAYLOAD", "import", "line")


@needs_sandbox
async def test_a_line_with_a_handler_that_cannot_be_loaded_is_not_proposed(hub):
    broken = {HOOK["handler"]: "if true; then"}
    with refused("HOOK_FAILED", "guard: "):
        await hub.admin.post("/v1/product-lines", manifest=manifest(hooks=[HOOK]), handlers=broken)
    assert await hub.admin.get("/v1/assets") == []
