"""Files as the body of an import."""

from hub.harness.items import File


def skill(name, body="Body", description="Does a thing"):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def entries(files):
    return [File(path, text.encode()).to_json() for path, text in files.items()]


async def send(api, files, harness="claude-code", **more):
    return await api.post("/v1/harness/import", harness=harness, files=entries(files), **more)


async def publish(hub, files, **more):
    """Import and approve. Gives the assets' ids by name."""
    proposal = await send(hub.admin, files, **more)
    await hub.admin.decide(proposal)
    return {asset["name"]: asset["id"] for asset in proposal["assets"]}
