"""A team's few days with a hub, which leave a row in every table. Recording it takes the sandbox."""

from store.ids import DAY
from store.profiles import Profiles
from tests.hub.access.materials import DERIVED
from tests.hub.bots import steps as bots
from tests.hub.bots.test_channels import receiver
from tests.hub.hooks import adding as hooks
from tests.hub.materials.transfers import upload
from tests.hub.oauth.steps import Client
from tests.hub.providers.steps import drift_until, write_profile
from tests.hub.registry import uploads
from tests.hub.runs import fake
from tests.hub.test_access import PEOPLE, populated
from tests.hubs import Api, local_hub, new_key, reached, refused
from tests.releases import EVENT, KEYED_CALL
from tests.upstreams import Upstream

REPORT = "write('report.txt', call('up.echo', text='All is well.'))"


async def live_through(data, scratch):
    """Gives the instant at which it ended, the ids of the records to read back, and the secrets to try."""
    docs = scratch / "docs"
    docs.mkdir()
    ids = await _calls_that_will_expire(data, docs)
    with Upstream(scratch / "upstream") as upstream, fake.open_model() as model:
        async with local_hub(data, drift_check_seconds=0.1) as hub:
            world = await populated(hub, upstream)
            world.docs, world.owner, world.secrets = docs, world.apis["owner"], {}
            fake.add_runner(hub.folder, model)
            for part in (_calls, _materials, _registry, _runs, _bots, _credentials, _people, _hooks, _drift):
                ids += await part(hub, world)
            assert hub.services.db.value("SELECT count(*) FROM blobs WHERE inline = x''") > 1
            return hub.now(), [*ids, *world.ids.values()], world.secrets


async def _calls_that_will_expire(data, docs):
    async with local_hub(data, skipped=-3 * DAY) as hub:
        await hub.provider("docs", {"folder": str(docs)})
        await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"callBodiesDays": 2}))
        (docs / "long.txt").write_text("Long. " * 12_000)
        owner = await hub.person(*PEOPLE["owner"])
        small, cited = await owner.call("docs.list"), await owner.call("docs.search", {"query": "short"})
        large = await owner.call("docs.read", {"path": "long.txt"})
        await owner.post("/v1/snapshots", name="kept", items=[cited["evidenceId"]], private=True)
        return [small["taskId"], *(call["evidenceId"] for call in (small, cited, large))]


async def _calls(hub, world):
    owner = world.owner
    large = await owner.call("up.big", {"size": 70_000})
    exact = await owner.call(**KEYED_CALL)
    status = await owner.rpc("tools/call", name="hub.task_status", arguments={"taskId": exact["taskId"]})

    lost = []
    for code in (1, 2):
        with refused("OUTCOME_UNKNOWN") as caught:
            await owner.call("up.fail", {"how": "garbage", "code": code})
        lost.append(caught.value.details["taskId"])
    await owner.post(f"/v1/tasks/{lost[0]}/reconcile", happened=True, statement="I looked.")

    asked = await owner.submit("up.ask", {"message": "Who is there?"})
    await reached(owner, asked, "waiting-input")
    await owner.post(f"/v1/tasks/{asked}/input", response={"name": "Ada"})
    await owner.ended(asked)

    mended = await owner.submit("up.fail", {"how": "rpc_error", "code": -32602})
    old = (await reached(owner, mended, "waiting-input"))["inputRevisionId"]
    await owner.post(f"/v1/tasks/{mended}/assignment", assignee="member", dueAt="2100-01-01T00:00:00Z")
    await owner.post(f"/v1/tasks/{mended}/input", input={"how": "tool_error"}, inputRevisionId=old)
    await reached(owner, mended, "delivered")
    await hub.admin.post("/v1/queues/exceptions/dismiss")
    return [large["evidenceId"], exact["taskId"], status["_meta"]["hub/evidenceId"], *lost, asked, mended]


async def _materials(hub, world):
    owner = world.owner
    original = await upload(owner, "notes.txt", "Later notes, 网关".encode())
    await hub.admin.decide(await owner.post(f"/v1/originals/{original['id']}/propose"))
    artifact = await owner.post("/v1/artifacts", **DERIVED, sources=[original["id"]])
    cites = [artifact["id"], world.ids["evidence"]]
    claim = await owner.post(
        "/v1/claims", statement="The notes hold.", origin="model", cites=cites, share=True
    )
    await hub.admin.decide(claim)
    snapshot = await owner.post("/v1/snapshots", name="then", items=[original["id"], claim["id"]])
    return [original["id"], artifact["id"], claim["id"], claim["approvalId"], snapshot["id"]]


async def _registry(hub, world):
    files = {
        "CLAUDE.md": "Follow https://wiki.example.com/rules and @https://wiki.example.com/rules\n",
        ".claude/agents/critic.md": uploads.skill("critic"),
        ".claude/commands/ship.md": "Ship $ARGUMENTS\n",
    }
    imported = await uploads.send(world.owner, files)
    await hub.admin.decide(imported)
    ids = [asset["id"] for asset in imported["assets"]]
    await world.owner.post(
        "/v1/harness/fetch", assets=[{"id": each} for each in ids], targets=["claude-code"]
    )

    declined, waiting = [await uploads.send(world.owner, {f"{n}/SKILL.md": uploads.skill(n)}) for n in "ab"]
    await hub.admin.decide(declined, approve=False)

    manifest = {"schema": "product-line/1", "name": "lab", "tools": [{"package": "bench", "profile": "docs"}]}
    line = await hub.admin.post("/v1/product-lines", manifest=manifest)
    await hub.admin.decide(line)
    line_id = line["assets"][-1]["id"]
    await hub.admin.decide(await hub.admin.post(f"/v1/assets/{line_id}/disable"))
    return [*ids, line_id, *(request["approvalId"] for request in (imported, declined, waiting))]


async def _runs(hub, world):
    pack = {"tools": ["up.echo"], "outputs": ["report.txt"], "triggers": bots.ANY_TRIGGER}
    skill_id = (await uploads.publish(hub, fake.skill_files("daily", REPORT, **pack)))["daily"]
    run = await fake.run(world.owner, "daily")
    [artifact] = run["result"]["structuredContent"]["artifacts"]
    draft = uploads.entries(fake.skill_files("greedy", "call('up.whoami')", tools=["up.echo"]))
    trial = await world.owner.post("/v1/trials", harness="claude-code", files=draft, idempotencyKey=new_key())
    await world.owner.ended(trial["taskId"])
    return [skill_id, run["taskId"], run["evidenceId"], artifact["id"], trial["taskId"]]


async def _bots(hub, world):
    owner, db = world.owner, hub.services.db
    async with receiver(204) as (profile, _):
        Profiles(hub.folder.profiles).write("chat", profile)
        how = {"name": "posted", "skill": "daily", "worker": None, "webhooks": ["chat"]}
        posted = await bots.start(hub, owner, bots.ON_WEBHOOK, **how)
        token, path = (await owner.post(f"/v1/bots/{posted}/secret"))["token"], f"/v1/bots/{posted}/events"
        await Api(owner.http, token).post(path, **EVENT)
        world.secrets["webhook"] = {"token": token, "path": path}
        await bots.until(hub, lambda: db.value("SELECT attempts FROM webhook_deliveries"))

    # These have a worker that never comes, so their runs stay queued.
    watching = {"event": "source.changed", "source": "notes.txt"}
    watcher = await bots.start(hub, owner, watching, name="watcher", worker="worker")
    await upload(owner, "notes.txt", b"The latest notes")
    [queued] = await bots.runs(hub, owner, watcher)
    yearly = {"cron": "0 0 1 7 *", "timeZone": "Europe/Berlin"}
    await bots.start(hub, owner, yearly, name="yearly", worker="worker")
    await bots.start(hub, await hub.person("leaver"), bots.HOURLY, name="orphan", worker="worker")
    await hub.admin.post("/v1/users/leaver/suspend")
    await hub.skip(0)
    await bots.until(hub, lambda: db.value("SELECT 1 FROM orphaned_bots"))
    return [posted, watcher, queued["taskId"]]


async def _credentials(hub, world):
    profile = {"url": f"http://127.0.0.1:{world.upstream.port}/mcp"}
    personal = {"credential": {"personal": True}}
    own = await hub.provider("own", profile, declaration=personal, credential="the-admins-secret")
    await world.owner.post(f"/v1/providers/{own}/credential", credential="the-owners-secret")
    signed = await hub.provider("signed", profile, declaration={"credential": {"mode": "signed"}})
    masked = await world.owner.call("own.credential")
    return [own, signed, masked["evidenceId"]]


async def _people(hub, world):
    invited = await hub.admin.post("/v1/users", username="newcomer")
    await hub.admin.decide(invited)
    client = await Client.registered(hub)
    world.secrets |= {
        "agent": world.apis["owner's agent"].token,
        "invitation": invited["invitation"],
        "oauth": {"client_id": client.id} | await client.tokens("owner"),
    }
    return [invited["approvalId"]]


async def _hooks(hub, world):
    hook_id = await hooks.add(hub, hooks.blocking("secret"), tools=["up.write"])
    with refused("FORBIDDEN_WORD") as caught:
        await world.owner.call("up.write", {"value": "a secret"})
    return [hook_id, caught.value.details["taskId"]]


async def _drift(hub, world):
    write_profile(hub, "up", {"url": f"http://127.0.0.1:{world.upstream.port}/mcp", "timeout": 5})
    await drift_until(hub, bool)
    return []
