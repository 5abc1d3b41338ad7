"""Handlers and originals, proposed and approved in one line."""

from store import jsontext

PASS = 'def handle(event): return {"decision": "pass"}'
SHOW = 'def handle(event): return {"decision": "block", "code": "SEEN", "facts": event}'


def blocking(word, code="FORBIDDEN_WORD"):
    """A handler that blocks whatever subject holds the word."""
    return (
        "def handle(event):\n"
        f"    if {word!r} in repr(event['subject']):\n"
        f"        return {{'decision': 'block', 'code': {code!r}, 'facts': {{'count': 2**70}}}}\n"
        "    return {'decision': 'pass'}\n"
    )


async def propose(api, source, event="beforeDispatch", name="guard", **more):
    fields = {"language": "python", "tools": ["*"]} | more
    return await api.post("/v1/hooks", name=name, event=event, source=source, **fields)


async def add(hub, source, event="beforeDispatch", name="guard", **more):
    proposal = await propose(hub.admin, source, event, name, **more)
    await hub.admin.decide(proposal)
    return proposal["assets"][0]["id"]


async def propose_original(hub, name, content):
    text = content if isinstance(content, str) else jsontext.pretty(content)
    original = await hub.admin.post("/v1/originals", name=name, text=text)
    return original, await hub.admin.post(f"/v1/originals/{original['id']}/propose")


async def add_original(hub, name, content):
    original, proposal = await propose_original(hub, name, content)
    await hub.admin.decide(proposal)
    return original


async def verdicts(api, task_id, *fields):
    task = await api.get(f"/v1/tasks/{task_id}")
    return [tuple(verdict[field] for field in fields) for verdict in task["verdicts"]]
