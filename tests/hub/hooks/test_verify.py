import pytest

from store.profiles import Profiles
from tests.hub.hooks.adding import PASS, SHOW, add, add_original, blocking, propose_original, verdicts
from tests.hubs import refused
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

TREE = {"heads": [{"command": "show", "present": True}]}
DEVICE = {"tools": {"configure": {"verify": {"deviceCommand": {"command": "commands", "tree": "tree.json"}}}}}
WORKBOOK = {"tools": {"run_cases": {"verify": {"workbook": {"client": "clients", "contract": "env.json"}}}}}
HOSTS = {
    "tools": {"shell": {"verify": {"hostCommand": {"command": "command", "host": "host"}}}},
    "allowedTestHosts": ["lab-1", "lab-2"],
    "hostCommandPolicies": {"lab-2": {"commands": ["uptime", "systemctl status *"]}},
}


async def propose_provider(hub, profile, declaration):
    Profiles(hub.folder.profiles).write("lab", profile)
    return await hub.admin.post("/v1/providers", name="lab", profile="lab", declaration=declaration)


@pytest.fixture
async def tree(hub, lab):
    original = await add_original(hub, "tree.json", TREE)
    await hub.provider("lab", lab, declaration=DEVICE)
    return original


async def test_each_line_is_judged_and_a_block_gives_its_number(hub, tree, upstream):
    await add(hub, blocking("reload"), "verify.deviceCommand")
    for commands in ("show a\r\n\r\nshow b\rreload\nshow c\n", ["show a", "", "show b\nreload", "show c"]):
        with refused("FORBIDDEN_WORD", "line 4") as caught:
            await hub.admin.call("lab.configure", {"commands": commands})
        details = caught.value.details
        assert (details["line"], details["originalSha256"]) == (4, tree["sha256"])
        judged = await verdicts(hub.admin, details["taskId"], "line", "verdict")
        assert judged == [(1, "pass"), (3, "pass"), (4, "block")]
    assert upstream.count("tools/call") == 0


async def test_only_the_approved_revision_of_a_tree_is_read(hub, tree):
    await add(hub, SHOW, "verify.deviceCommand")
    newer, proposal = await propose_original(hub, "tree.json", '\ufeff{"heads":\r\n[]}')

    async def event():
        with refused("SEEN") as caught:
            await hub.admin.call("lab.configure", {"commands": "show"})
        return caught.value.details["facts"]

    assert (await event())["subject"] == {"command": "show", "tree": TREE}
    await hub.admin.decide(proposal)
    seen = await event()
    assert seen["subject"]["tree"] == {"heads": []}
    assert seen["binding"]["source"] == {"id": newer["id"], "name": "tree.json", "sha256": newer["sha256"]}


async def test_a_tree_that_is_malformed_or_disabled_stops_the_call(hub, tree, upstream):
    await add(hub, PASS, "verify.deviceCommand")
    await add_original(hub, "tree.json", TREE | {"extra": 1})
    with refused("HOOK_FAILED", "no command tree.*unknown field 'extra'"):
        await hub.admin.call("lab.configure", {"commands": "show"})
    [original] = await hub.admin.get("/v1/assets", kind="original")
    await hub.admin.post(f"/v1/assets/{original['id']}/disable")
    with refused("SOURCE_NOT_APPROVED"):
        await hub.admin.call("lab.configure", {"commands": "show"})
    assert upstream.count("tools/call") == 0


async def test_arguments_that_cannot_be_verified_are_refused(hub, tree, upstream):
    await add(hub, PASS, "verify.deviceCommand")
    for arguments in ({}, {"commands": []}, {"commands": ["show", 5]}, {"commands": "show\n" * 1001}):
        with refused("INVALID_PAYLOAD", "verified"):
            await hub.admin.call("lab.configure", arguments)
    assert upstream.count("tools/call") == 0


async def test_verify_points_come_first_and_only_where_they_are_mapped(hub, tree):
    await add(hub, PASS, name="general", order=1)
    await add(hub, PASS, "verify.deviceCommand", name="device", order=2, tools=[])
    mapped, unmapped = (
        await hub.admin.call("lab.configure", {"commands": "show"}),
        await hub.admin.call("lab.write"),
    )
    assert await verdicts(hub.admin, mapped["taskId"], "ruleName") == [("device",), ("general",)]
    assert await verdicts(hub.admin, unmapped["taskId"], "ruleName") == [("general",)]


async def test_a_provider_is_blocked_until_its_contract_is_approved(hub, lab):
    proposal = await propose_provider(hub, lab, WORKBOOK)
    with refused("DEPENDENCY_NOT_APPROVED", "env.json"):
        await hub.admin.decide(proposal)
    await add_original(hub, "env.json", {"testEnvEnabled": ["a"]})
    await hub.admin.decide(proposal)
    await add(hub, SHOW, "verify.workbook")
    with refused("SEEN") as caught:
        await hub.admin.call("lab.run_cases", {"clients": ["b"]})
    assert caught.value.details["facts"]["subject"] == {"client": "b", "contract": {"testEnvEnabled": ["a"]}}


async def test_the_declared_host_policy_holds_without_any_hook(hub, lab, upstream):
    provider_id = await hub.provider("lab", lab, declaration=HOSTS)
    await hub.admin.call("lab.shell", {"host": "lab-1", "command": "reboot"})
    await hub.admin.call("lab.shell", {"host": "lab-2", "command": "systemctl status sshd"})
    with refused("HOST_COMMAND_NOT_ALLOWED"):
        await hub.admin.call("lab.shell", {"host": "lab-2", "command": "reboot"})
    with refused("HOST_NOT_ALLOWED") as caught:
        await hub.admin.call("lab.shell", {"host": "prod", "command": "uptime", "allowedTestHosts": ["prod"]})
    assert caught.value.details["ruleId"] == provider_id
    assert upstream.count("tools/call") == 2


async def test_a_host_policy_that_waits_for_approval_allows_nothing(hub, lab):
    await hub.provider("lab", lab, declaration=HOSTS)
    await add(hub, SHOW, "verify.hostCommand")
    await propose_provider(hub, lab, HOSTS | {"allowedTestHosts": ["lab-2", "prod"]})
    with refused("HOST_NOT_ALLOWED"):
        await hub.admin.call("lab.shell", {"host": "prod", "command": "uptime"})
    with refused("SEEN") as caught:
        await hub.admin.call("lab.shell", {"host": "lab-1", "command": "a\nb", "sudo": True})
    event = caught.value.details["facts"]
    assert event["subject"] == {
        "command": "a\nb",
        "host": "lab-1",
        "method": "shell",
        "kwargs": {"sudo": True},
    }
    assert event["binding"]["resource"]["allowedTestHosts"] == ["lab-1", "lab-2"]


async def test_a_declaration_that_would_guard_nothing_is_refused(hub, lab):
    misnamed = {"shell": {"verify": {"hostCommand": {"command": "cmd", "host": "host"}}}}
    for change, cause in [
        ({"tools": misnamed}, "no argument 'cmd'"),
        ({"tools": {}}, "only work together"),
        ({"allowedTestHosts": ["lab-1"]}, "names 'lab-2'"),
    ]:
        with refused("INVALID_PAYLOAD", cause):
            await propose_provider(hub, lab, HOSTS | change)
