"""Each real CLI loads what was written for another harness, flaws and all."""

import sys

from tests.cli import Cli
from tests.harnesses.lab import call, open_lab
from tests.hub.harness.folders import write

# Between them, these flaws make each of Codex, OpenCode, Pi and Gemini CLI drop the skill as it is.
SKILL = "\ufeff---\r\ndescription: Use when: tests fail\r\nargument-hint: [a] [b]\r\n---\r\nSKILL-BODY\r\n"
FOR_CLAUDE_CODE = {
    ".claude/skills/triage/skill.md": SKILL,
    ".claude/agents/checker.md": (
        "---\nname: checker\ndescription: AGENT-PURPOSE: checks\n"
        "color: blue\ntools: Read, Grep\n---\nAGENT-BODY\n"
    ),
    ".claude/commands/greet.md": "---\nargument-hint: [a] [b]\n---\nCOMMAND-BODY <$ARGUMENTS>\n",
    ".claude/commands/pick.md": "PICKED <$1> after <$0>\n",
    "CLAUDE.md": "TEAM-RULE\n",
}
FOR_OTHERS = {
    ".pi/skills/triage/skill.md": SKILL,
    ".gemini/agents/checker.md": (
        "---\nname: checker\ndescription: AGENT-PURPOSE\ntools: [read_file, grep_search]\n---\nAGENT-BODY\n"
    ),
    ".pi/prompts/pick.md": "PICKED <$2> after <$1>\n",
    "AGENTS.md": "TEAM-RULE\n",
}
AWKWARD_DESCRIPTIONS = [
    "[beta] x",
    "*big* x",
    '"A" b',
    "a\nb",
    "a: b\n  c",
    "Ends:",
    "[beta]",
    "123",
    "{{x}} y",
]
AWKWARD_SKILLS = {
    f".circle/skills/odd-{number}/SKILL.md": f"---\nname: odd-{number}\ndescription: {text}\n---\nBody\n"
    for number, text in enumerate(AWKWARD_DESCRIPTIONS)
}
EVERYTHING = ("Use when: tests fail", "SKILL-BODY", "AGENT-PURPOSE", "<second> after <first>", "TEAM-RULE")


async def deliver(hub, lab, harness, files, *options):
    """Import as a member, approve as an administrator, and install. The awkward skills always come along."""
    cli = Cli(hub, lab.home, await hub.person("mia"))
    cli.cwd = lab.project
    await hub.admin.decide(await cli.json("import", write(lab.root / "source", files | AWKWARD_SKILLS)))
    await cli("install", "--all", "--target", harness, *options)


def dropped(run):
    """The descriptions of the awkward skills that the model was not offered."""
    return [text for number, text in enumerate(AWKWARD_DESCRIPTIONS) if f"odd-{number}" not in run.seen]


def agent_turn(run):
    """The index of the first request that the subagent itself made."""
    return next(index for index, request in enumerate(run.requests) if "AGENT-BODY" in str(request))


async def test_claude_code_loads_a_skill_an_agent_and_a_command(hub, tmp_path):
    with open_lab("claude-code", tmp_path) as lab:
        await deliver(hub, lab, "claude-code", FOR_OTHERS)
        delegate = call("Agent", subagent_type="checker", description="check", prompt="Check.")
        run = lab.ask("/pick first second", script=[call("Skill", skill="triage"), delegate])
    assert dropped(run) == []
    assert [text for text in EVERYTHING if text not in run.seen] == []
    assert run.tools(agent_turn(run)) == {"Read", "Grep"}


async def test_codex_loads_a_skill_an_agent_and_a_command_as_a_skill(hub, tmp_path):
    with open_lab("codex", tmp_path) as lab:
        await deliver(hub, lab, "codex", FOR_CLAUDE_CODE, "--allow-loss")
        run = lab.ask("$triage $greet")
    assert dropped(run) == []
    for text in ("SKILL-BODY", "AGENT-PURPOSE: checks", "COMMAND-BODY", "TEAM-RULE"):
        assert text in run.seen
    assert "skills/pick" not in run.seen, "a command is not offered to the model unasked"


async def test_opencode_loads_a_skill_an_agent_and_a_command(hub, tmp_path):
    with open_lab("opencode", tmp_path) as lab:
        await deliver(hub, lab, "opencode", FOR_CLAUDE_CODE)
        delegate = call("task", subagent_type="checker", description="check", prompt="Check.")
        run = lab.ask("--command", "pick", "first", "second", script=[call("skill", name="triage"), delegate])
    assert dropped(run) == []
    assert [text for text in EVERYTHING if text not in run.seen] == []
    assert run.tools(agent_turn(run)) == {"read", "grep"}


async def test_pi_loads_a_skill_and_a_command(hub, tmp_path):
    with open_lab("pi", tmp_path) as lab:
        await deliver(hub, lab, "pi", FOR_CLAUDE_CODE)
        run = lab.ask("/skill:triage", "/pick first second", "/greet you all")
    assert dropped(run) == []
    for text in (
        "Use when: tests fail",
        "SKILL-BODY",
        "PICKED <second> after <first>",
        "<you all>",
        "TEAM-RULE",
    ):
        assert text in run.seen


async def test_gemini_loads_a_skill_an_agent_and_a_command(hub, tmp_path):
    with open_lab("gemini", tmp_path) as lab:
        # A project's agents stay unregistered until a person acknowledges them; the user's own load at once.
        await deliver(hub, lab, "gemini", FOR_CLAUDE_CODE, "--user")
        delegate = call("invoke_agent", agent_name="checker", prompt="Check.")
        script = [call("activate_skill", name="triage"), delegate, call("complete_task", result="Fine.")]
        run = lab.ask("/greet you all", script=script)
    assert dropped(run) == []
    for text in (
        "Use when: tests fail",
        "SKILL-BODY",
        "AGENT-PURPOSE",
        "COMMAND-BODY <you all>",
        "TEAM-RULE",
    ):
        assert text in run.seen
    assert run.tools(agent_turn(run)) == {"read_file", "grep_search", "complete_task"}


def test_a_lab_has_only_loopback_and_only_the_given_environment(tmp_path):
    probe = "import os, socket; print([name for _, name in socket.if_nameindex()], os.environ.get('HOME'))"
    with open_lab("pi", tmp_path) as lab:
        assert lab.network.run([sys.executable, "-c", probe], cwd=tmp_path, env={}).stdout == "['lo'] None\n"
