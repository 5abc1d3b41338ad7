from store.jsontext import sha256
from tests.hub.governance.test_policy_and_audit import set_policy
from tests.hub.registry.uploads import send
from tests.hub.runs import fake
from tests.hub.runs.fake import outputs_of, publish_skill, run, start
from tests.hubs import local_hub, new_key, refused, text_of
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

ECHO = "write('said.txt', call('up.echo', text=given['text']))"


async def events_of(api, task_id):
    return (await api.get(f"/v1/tasks/{task_id}/events"))["items"]


async def test_a_run_is_delivered_with_its_artifact_and_the_evidence_of_its_call(hub, ada, up):
    skill_id = await publish_skill(hub, "echo", ECHO, tools=["up.echo"], outputs=["said.txt"])
    compatibility = f"/v1/assets/{skill_id}/compatibility"
    assert await ada.get(compatibility) == {"knownCompatible": []}
    task = await run(ada, "echo", input={"text": "héllo"})

    assert await outputs_of(hub.admin, task) == {"said.txt": "héllo"}
    found = task["result"]["structuredContent"]
    assert found["scriptConclusion"]["outputs"][0]["sha256"] == sha256("héllo".encode())
    assert found["modelJudgment"] == {"origin": "model-judgment", "answer": "All went well."}
    listed = {each["taskId"]: each["skill"] for each in await ada.get("/v1/tasks")}
    assert (
        listed[task["taskId"]]
        == task["skill"]
        == {"id": skill_id, "name": "echo", "revision": 1, "version": ""}
    )
    [call] = found["calls"]
    assert (await hub.admin.get(f"/v1/evidence/{call['evidenceId']}"))["tool"] == "up.echo"
    assert (await ada.get(f"/v1/tasks/{call['taskId']}"))["parentTaskId"] == task["taskId"]
    assert (await ada.get(f"/v1/evidence/{task['evidenceId']}"))["provider"] is None
    assert (await ada.get(f"/v1/materials/{task['evidenceId']}"))["name"] == "run"
    assert {"run.loaded", "run.model-request", "run.call", "run.script-conclusion", "run.model-judgment"} < {
        event["type"] for event in await events_of(ada, task["taskId"])
    }
    assert await ada.get(compatibility) == {
        "knownCompatible": [{"harness": "claude-code", "version": "1.2.3"}]
    }


async def test_a_run_that_does_not_hold_up_delivers_nothing(hub, ada):
    await publish_skill(hub, "bad", "exec(given['script'])", outputs=["a"])
    outside = hub.folder.path.parent
    cases = [
        ("pass", "RUNTIME_FAILED", "without its declared output 'a'"),
        ("write('a', 'x'); sys.exit('It broke')", "RUNTIME_FAILED", "exited with 1: It broke"),
        ("write('a', 'x'); ask('refuse')", "RUNTIME_FAILED", "HTTP 401"),
        (f"os.symlink('{outside}/model.key', 'outputs/a')", "RUNTIME_FAILED", "'a' is a link"),
        (f"write('a', 'x'); os.symlink('{outside}', 'outputs/b')", "RUNTIME_FAILED", "'b' is a link"),
        (f"os.rmdir('outputs'); os.symlink('{outside}', 'outputs')", "RUNTIME_FAILED", "no longer a folder"),
        ("os.mkfifo('outputs/a')", "RUNTIME_FAILED", "special file"),
        ("write('a', 'x' * 9 * 2**20)", "RESULT_TOO_LARGE", "8,388,608 bytes"),
    ]
    task_ids = [await start(ada, "bad", input={"script": script}) for script, *_ in cases]
    for task_id, (script, code, cause) in zip(task_ids, cases, strict=True):
        task = await ada.ended(task_id)
        assert (task["phase"], task["error"]["code"]) == ("failed", code), script
        assert cause in task["error"]["message"]
    assert (await ada.get("/v1/materials", kind="artifact"))["items"] == []


async def test_an_output_folder_that_was_made_anew_is_delivered(hub, ada):
    await publish_skill(hub, "tidy", "os.rmdir('outputs'); os.mkdir('outputs'); write('a', 'x')")
    assert await outputs_of(ada, await run(ada, "tidy")) == {"a": "x"}


async def test_a_clean_exit_proves_nothing_if_the_skill_was_not_loaded(hub, ada):
    skill_id = await publish_skill(hub, "lazy", "write('a', 'x')")
    task = await run(ada, "lazy", input={"forget": True})
    assert task["phase"] == "failed"
    assert "never seen to reach the model" in task["error"]["message"]
    assert await ada.get(f"/v1/assets/{skill_id}/compatibility") == {"knownCompatible": []}


async def test_only_the_pinned_executable_runs(hub, ada, model):
    await publish_skill(hub, "idle", "pass")
    assert (await run(ada, "idle"))["phase"] == "delivered"
    executable = fake.add_runner(hub.folder, model, "newer", version="2.0.0")
    assert "says that it is 1.2.3" in (await run(ada, "idle", runner="newer"))["error"]["message"]
    executable.write_text(executable.read_text() + "\n")
    assert (await run(ada, "idle"))["error"]["code"] == "RUNTIME_VERSION_MISMATCH"
    assert len(model.heard) == 1


async def test_a_run_that_could_not_start_is_refused_at_once(hub, ada, up, model):
    await publish_skill(hub, "echo", ECHO, tools=["up.echo"])
    await publish_skill(hub, "needy", "pass", tools=["gone.tool"])
    await publish_skill(hub, "climber", "pass", outputs=["../a"])
    await publish_skill(hub, "weekly", "pass", inputs={"week": "integer"})
    with refused("INVALID_PAYLOAD", "`inputs` of odd cannot be used"):
        await publish_skill(hub, "odd", "pass", inputs={"properties": 1})
    await start(ada, "weekly", input={"week": 1})
    await send(ada, fake.skill_files("draft", "pass"))
    fake.add_runner(hub.folder, model, "theirs", scopes=("other",))
    for code, name, request in [
        ("TARGET_NOT_FOUND", "absent", {}),
        ("INVALID_PAYLOAD", "weekly", {"input": {"weak": 1}}),
        ("INVALID_PAYLOAD", "weekly", {"input": {"week": "1"}}),
        ("SOURCE_NOT_APPROVED", "draft", {}),
        ("DEPENDENCY_NOT_APPROVED", "needy", {}),
        ("SKILLPACK_CHECK_FAILED", "climber", {}),
        ("SKILLPACK_CHECK_FAILED", "echo", {"tools": ["up.write"]}),
        ("INVALID_PROFILE", "echo", {"runner": "theirs"}),
        ("TARGET_NOT_FOUND", "echo", {"worker": "nobody"}),
        ("INVALID_PAYLOAD", "echo", {"tool": "up.echo"}),
    ]:
        with refused(code):
            await start(ada, name, **request)
    with refused("FORBIDDEN_ACTION"):
        await start(await hub.person("gus", "guest"), "echo")


async def test_a_key_gives_one_run_over_http_and_over_mcp(hub, ada, up):
    await publish_skill(hub, "echo", ECHO)
    request = {"input": {"text": "hi"}, "idempotencyKey": new_key()}
    assert await start(ada, "echo", **request) == await start(ada, "echo", **request)
    with refused("IDEMPOTENCY_MISMATCH"):
        await start(ada, "echo", **request | {"input": {}})
    first, second = [
        await ada.rpc("tools/call", name="hub.run_skill", arguments=request | {"skill": "echo"})
        for _ in range(2)
    ]
    task_id = first["structuredContent"]["taskId"]
    assert second["structuredContent"] == {"taskId": task_id, "deduplicated": True}
    assert "said.txt" in text_of(
        await ada.rpc("tools/call", name="hub.task_result", arguments={"taskId": task_id})
    )


async def test_more_runs_than_slots_all_end(tmp_path, upstream, model):
    async with local_hub(tmp_path / "data", max_running_tasks=4, max_running_runs=8) as hub:
        await hub.provider("up", upstream.http())
        fake.add_runner(hub.folder, model)
        await publish_skill(hub, "echo", ECHO)
        task_ids = [await start(hub.admin, "echo", input={"text": str(number)}) for number in range(9)]
        said = [(await outputs_of(hub.admin, await hub.admin.ended(each)))["said.txt"] for each in task_ids]
    assert said == list("012345678")


async def test_a_scopes_patterns_mask_what_a_run_says_and_not_its_files(hub, ada):
    await publish_skill(hub, "talker", "write('a', 'went')\nif given: sys.exit('It went wrong')")
    await set_policy(hub, maskPatterns=["went"])
    task = await run(ada, "talker")
    assert task["result"]["structuredContent"]["modelJudgment"]["answer"] == "All [redacted] well."
    assert await outputs_of(ada, task) == {"a": "went"}
    assert "It [redacted] wrong" in (await run(ada, "talker", input={"fail": True}))["error"]["message"]


async def test_an_event_retains_the_very_bytes_that_its_run_made(hub, ada):
    await publish_skill(hub, "dice", "write('a', os.urandom(8).hex())")
    first, second = await run(ada, "dice"), await run(ada, "dice")
    for task in (first, second):
        events = {event["type"]: event for event in await events_of(ada, task["taskId"])}
        [retained] = events["run.script-conclusion"]["content"]["retained"]
        [made] = task["result"]["structuredContent"]["artifacts"]
        assert sha256((await ada.request("GET", retained["downloadPath"])).content) == made["sha256"]
