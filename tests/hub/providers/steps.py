"""What the tests of providers do again and again."""

import tomlkit
import trio


def write_profile(hub, name, settings):
    draft = hub.folder.profiles / f"{name}.draft"
    draft.write_text(tomlkit.dumps(settings))
    draft.replace(draft.with_suffix(".toml"))


async def tool_names(api):
    return {tool["name"] for tool in await api.get("/v1/tools")}


async def drift_until(hub, condition):
    """The drift of the provider `up`, once it meets the condition."""
    with trio.fail_after(20):
        while not condition(found := (await hub.admin.get("/v1/providers/up"))["drift"]):  # noqa: ASYNC110
            await trio.sleep(0.01)
    return found


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.path.rglob("*") if path.is_file())
