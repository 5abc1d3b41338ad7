import pytest

from tests.cli import Cli
from tests.hub.harness.folders import write
from tests.hub.runs import fake
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

SCRIPT = "os.mkdir('outputs/notes'); write('notes/said.txt', call('up.echo', text=given.get('text', 'hi')))"


@pytest.fixture
def cli(hub, ada, tmp_path):
    return Cli(hub, tmp_path, ada)


async def test_a_pinned_runner_performs_a_run_whose_files_are_downloaded(hub, cli, up, model, tmp_path):
    adding = [
        "runner",
        "add",
        "mine",
        fake.install_harness(tmp_path),
        "--harness",
        "claude-code",
        "--model",
        "m",
    ]
    assert "https://" in await cli.refused("INVALID_PROFILE", *adding, "--model-url", "http://model.invalid")
    assert "claude-code 1.2.3" in (await cli(*adding, "--model-url", model.url)).stdout
    await cli.refused("STATE_CONFLICT", *adding, "--model-url", model.url)
    assert "mine" in (await cli("runner", "list")).stdout
    await fake.publish_skill(hub, "echo", SCRIPT)

    done = await cli("run", "echo", '{"text": "hello"}', "--runner", "mine", "-o", "got")
    assert (tmp_path / "got/notes/said.txt").read_text() == "hello"
    assert done.stdout == "All went well.\n"
    assert "claude-code 1.2.3 has loaded the skill.\nIt calls up.echo." in done.stderr
    await cli.refused("STATE_CONFLICT", "run", "echo", "-o", "got")
    assert (tmp_path / "got/notes/said.txt").read_text() == "hello"

    assert "1.2.3" in (await cli("asset", "compatibility", "echo")).stdout
    handed = await cli.json("submit", "--skill", "echo")
    assert "notes/said.txt" in (await cli("task", "result", handed["taskId"])).stdout


async def test_a_trial_goes_with_the_push(hub, cli, up, upstream, tmp_path):
    straying = fake.skill_files("echo", "call('up.write', value='x')", tools=["up.echo"])
    folder = write(tmp_path / "draft", straying) / "echo"
    assert "up.write" in await cli.refused("SKILLPACK_CHECK_FAILED", "run", "--trial", folder)
    assert "up.write" in await cli.refused("SKILLPACK_CHECK_FAILED", "import", folder)
    assert upstream.effects == []

    write(tmp_path / "draft", fake.skill_files("echo", SCRIPT, tools=["up.echo"]))
    assert (await cli.json("run", "--trial", folder))["private"]
    await cli.refused("SOURCE_NOT_APPROVED", "run", "echo")
    proposal = await cli.json("import", folder)
    [item] = (await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}"))["items"]
    assert item["explanation"]["trial"]["called"] == ["up.echo"]
    assert item["explanation"]["knownCompatible"] == [{"harness": "claude-code", "version": "1.2.3"}]


async def test_an_agent_and_a_command_have_trials_too(hub, cli, up, tmp_path):
    def agent(tools):
        header = f"---\nname: checker\ndescription: Checks\ntools: {tools}\n---\n"
        return write(tmp_path, {".claude/agents/checker.md": header + prompt}) / ".claude/agents/checker.md"

    prompt = f"# The body of this prompt is what the stand-in harness runs\n{SCRIPT}"
    straying = agent("Read, mcp__hub__up_write, mcp__other")
    assert "up.echo" in await cli.refused("SKILLPACK_CHECK_FAILED", "run", "--trial", straying)
    assert "up.echo" in await cli.refused("SKILLPACK_CHECK_FAILED", "import", straying)

    command = (
        write(tmp_path, {".gemini/commands/say.toml": f'prompt = """{prompt}"""'})
        / ".gemini/commands/say.toml"
    )
    for draft in (agent("Read, mcp__hub__up_echo"), command):
        await cli("run", "--trial", draft)
        proposal = await cli.json("import", draft)
        [item] = (await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}"))["items"]
        assert item["explanation"]["trial"]["called"] == ["up.echo"]
        assert item["explanation"]["knownCompatible"] == []
