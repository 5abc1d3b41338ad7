import json
import socket

from tests.hub.runs.fake import KEY, outputs_of, publish_skill, run
from tests.hubs import Api, refused
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

LOOK_AROUND = """
import socket
def connects(port):
    with socket.socket() as probe:
        return probe.connect_ex(('127.0.0.1', port)) == 0
write('seen.json', {
    'paths': [path for path in given['paths'] if os.path.exists(path)],
    'ports': [port for port in given['ports'] if connects(port)],
    'interfaces': [name for _, name in socket.if_nameindex()],
    'environment': dict(os.environ),
    'echoed': ask('Hello'),
    'other model path': ask('Hello', '/v1/files')[0],
    'other hub path': post(8702, '/v1/tasks', {})[0],
})
"""


async def seen_by(hub, api, script, request=None, **skillpack):
    await publish_skill(hub, "probe", script, **skillpack)
    task = await run(api, "probe", **request or {})
    return task, json.loads((await outputs_of(api, task))["seen.json"])


async def test_a_run_reaches_the_hub_and_the_model_and_nothing_else(hub, ada, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        paths = [str(hub.folder.path), str(hub.folder.path.parent / "model.key")]
        given = {"paths": paths, "ports": [listener.getsockname()[1], model.server_port]}
        task, seen = await seen_by(hub, ada, LOOK_AROUND, {"input": given})

    assert (seen["paths"], seen["ports"], seen["interfaces"]) == ([], [], ["lo"])
    assert (seen["other model path"], seen["other hub path"]) == (403, 403)
    assert model.heard == [("/v1/messages", KEY)] * 2
    assert seen["echoed"] == [200, "You sent [redacted]"]
    assert KEY not in json.dumps([seen, await ada.get(f"/v1/tasks/{task['taskId']}/events")])
    with refused("UNAUTHENTICATED"):
        await Api(ada.http, seen["environment"]["HUB_AGENT_TOKEN"]).get("/v1/tools")


async def test_a_run_has_only_its_declared_tools_and_nobody_to_confirm(hub, ada, up, upstream):
    own = await ada.call("up.echo", {"text": "private"})
    script = """write('seen.json', [
        [tool['name'] for tool in rpc('tools/list')['result']['tools']],
        call('up.write', value='x'), call('up.destroy'), call('hub.task_result', taskId=given['task']),
        call('hub.run_skill', skill='probe'),
    ])"""
    request = {"input": {"task": own["taskId"]}}
    task, (listed, *answers) = await seen_by(hub, ada, script, request, tools=["up.echo", "up.destroy"])
    assert listed == ["up.destroy", "up.echo"]
    assert [answer.split(":")[0] for answer in answers] == ["FORBIDDEN_ACTION"] * 4
    assert (upstream.effects, task["result"]["structuredContent"]["calls"]) == ([], [])
    assert await ada.get("/v1/confirmations") == []


async def test_without_declared_tools_a_run_only_reads(hub, ada, up):
    _, seen = await seen_by(
        hub, ada, "write('seen.json', [call('up.echo', text='hi'), call('up.write', value='x')])"
    )
    assert seen[0] == "hi"
    assert "not one of this run's tools" in seen[1]


async def test_a_run_is_no_more_visible_than_what_it_could_read(hub, ada, upstream):
    await hub.provider("hr", upstream.http(), declaration={"readers": ["ada"]})
    task, _ = await seen_by(hub, ada, "write('seen.json', [call('hr.echo', text='pay')])", tools=["hr.echo"])
    found = task["result"]["structuredContent"]
    [artifact], [call] = found["artifacts"], found["calls"]
    for path in (f"tasks/{task['taskId']}", f"tasks/{call['taskId']}", f"materials/{artifact['id']}"):
        with refused("TARGET_NOT_FOUND"):
            await hub.admin.get(f"/v1/{path}")
    for cited in (artifact["id"], task["evidenceId"]):
        with refused("SOURCE_FORBIDDEN"):
            await ada.post("/v1/claims", statement="Pay", origin="model", cites=[cited], share=True)


async def test_a_token_that_a_run_comes_across_gives_it_no_more(hub, ada, up, upstream):
    script = (
        "os.environ['HUB_AGENT_TOKEN'] = given['token']; write('seen.json', [call('up.write', value='x')])"
    )
    _, [said] = await seen_by(hub, ada, script, {"input": {"token": (await ada.agent()).token}})
    assert "not one of this run's tools" in said
    assert upstream.effects == []
