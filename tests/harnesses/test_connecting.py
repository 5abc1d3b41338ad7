"""Each real CLI, set up only by `hub connect`, calls an upstream through a real hub."""

import json

import pytest

from tests.harnesses.clis import SETUPS
from tests.harnesses.lab import call, open_lab, open_network
from tests.harnesses.team import open_team


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with open_network() as network, open_team(network, tmp_path_factory.mktemp("team")) as team:
        yield team


def called_since(upstream, count):
    return [one["name"] for one in upstream.requests[count:] if one["method"] == "tools/call"]


@pytest.mark.parametrize("harness", SETUPS)
def test_a_connected_harness_is_governed_by_the_hub(team, tmp_path, harness):
    upstream, admin = team.upstream, team.admin
    effects_before, asked_before = len(upstream.effects), len(upstream.requests)
    earlier = {task["taskId"] for task in admin.hub("tasks")}

    def confirm():
        assert upstream.effects[effects_before:] == []
        [waiting] = admin.hub("confirm")
        admin.hub("confirm", waiting["confirmationId"], "--yes")

    destroy = call("up.destroy", value=f"{harness} destroyed")
    slow = call("up.slow_write", value=f"{harness} wrote", gate=harness)
    script = [call("up.echo", text="Through the hub"), destroy, confirm, destroy]
    script += [slow, lambda: upstream.release(harness), slow, call("up.mirror")]
    with open_lab(harness, tmp_path, admin.network) as lab:
        # A member's rules with an administrator's token, so that only the rule can be what stops `mirror`.
        team.member.hub("connect", harness, cwd=lab.project, home=lab.home)
        env = {"HUB_AGENT_TOKEN": team.agent_token}
        run = lab.ask("Go.", *lab.setup.says_yes, script=script, env=env)

    assert "CONFIRMATION_REQUIRED" in run.seen
    assert "UPSTREAM_TIMEOUT" in run.seen
    assert f"wrote {harness} wrote" in run.seen
    assert upstream.effects[effects_before:] == [f"{harness} destroyed", f"{harness} wrote"]
    called = called_since(upstream, asked_before)
    assert called == ["echo", "destroy", "slow_write"]
    assert "mirror" in json.dumps(run.requests[-1]), "the model did try the denied tool"
    tasks = {task["tool"]: task for task in admin.hub("tasks") if task["taskId"] not in earlier}
    assert {tool: task["phase"] for tool, task in tasks.items()} == {
        f"up.{name}": "delivered" for name in called
    }
    assert admin.hub("evidence", tasks["up.echo"]["evidenceId"])["taskId"] == tasks["up.echo"]["taskId"]


@pytest.mark.parametrize("harness", ["claude-code", "codex", "opencode", "gemini"])
def test_with_nobody_to_ask_a_read_runs_and_a_tool_that_needs_confirmation_is_not_sent(
    team, tmp_path, harness
):
    script = [call("up.echo", text=f"{harness} unasked"), call("up.destroy", value="unasked")]
    with open_lab(harness, tmp_path, team.admin.network) as lab:
        team.member.hub("connect", harness, "--user", home=lab.home)
        asked_before = len(team.upstream.requests)
        lab.ask("Go.", script=script, env={"HUB_AGENT_TOKEN": team.agent_token})
        assert json.loads((lab.root / "script.json").read_text()) == [], "the model made both calls"
    assert called_since(team.upstream, asked_before) == ["echo"]
    assert team.admin.hub("confirm") == []
