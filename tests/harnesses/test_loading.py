"""Each real CLI loads what was written for another harness, flaws and all."""

import sys

import pytest

from hub.harness.install import install
from tests.harnesses.clis import SETUPS
from tests.harnesses.lab import call, open_lab
from tests.hub.harness.folders import approved, write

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
EVERYTHING = ("Use when: tests fail", "SKILL-BODY", "AGENT-PURPOSE", "<second> after <first>", "TEAM-RULE")


def deliver(lab, harness, files, **options):
    """Take `files` through import, approval and install. This is the one place that stands in for a hub."""
    revisions = approved(write(lab.root / "source", files))
    assert not install(
        lab.home if options.get("user") else lab.project, revisions, [harness], **options
    ).clashes


def agent_turn(run):
    """The index of the first request that the subagent itself made."""
    return next(index for index, request in enumerate(run.requests) if "AGENT-BODY" in str(request))


def test_claude_code_loads_a_skill_an_agent_and_a_command(tmp_path):
    with open_lab("claude-code", tmp_path) as lab:
        deliver(lab, "claude-code", FOR_OTHERS)
        delegate = call("Agent", subagent_type="checker", description="check", prompt="Check.")
        run = lab.ask("/pick first second", script=[call("Skill", skill="triage"), delegate])
    assert [text for text in EVERYTHING if text not in run.seen] == []
    assert run.tools(agent_turn(run)) == {"Read", "Grep"}


def test_codex_loads_a_skill_an_agent_and_a_command_as_a_skill(tmp_path):
    with open_lab("codex", tmp_path) as lab:
        deliver(lab, "codex", FOR_CLAUDE_CODE, allow_loss=True)
        run = lab.ask("$triage $greet")
    for text in ("SKILL-BODY", "AGENT-PURPOSE: checks", "COMMAND-BODY", "TEAM-RULE"):
        assert text in run.seen
    assert "skills/pick" not in run.seen, "a command is not offered to the model unasked"


def test_opencode_loads_a_skill_an_agent_and_a_command(tmp_path):
    with open_lab("opencode", tmp_path) as lab:
        deliver(lab, "opencode", FOR_CLAUDE_CODE)
        delegate = call("task", subagent_type="checker", description="check", prompt="Check.")
        run = lab.ask("--command", "pick", "first", "second", script=[call("skill", name="triage"), delegate])
    assert [text for text in EVERYTHING if text not in run.seen] == []
    assert run.tools(agent_turn(run)) == {"read", "grep"}


def test_pi_loads_a_skill_and_a_command(tmp_path):
    with open_lab("pi", tmp_path) as lab:
        deliver(lab, "pi", FOR_CLAUDE_CODE)
        run = lab.ask("/skill:triage", "/pick first second", "/greet you all")
    for text in (
        "Use when: tests fail",
        "SKILL-BODY",
        "PICKED <second> after <first>",
        "<you all>",
        "TEAM-RULE",
    ):
        assert text in run.seen


def test_gemini_loads_a_skill_an_agent_and_a_command(tmp_path):
    with open_lab("gemini", tmp_path) as lab:
        # A project's agents stay unregistered until a person acknowledges them; the user's own load at once.
        deliver(lab, "gemini", FOR_CLAUDE_CODE, user=True)
        delegate = call("invoke_agent", agent_name="checker", prompt="Check.")
        script = [call("activate_skill", name="triage"), delegate, call("complete_task", result="Fine.")]
        run = lab.ask("/greet you all", script=script)
    for text in (
        "Use when: tests fail",
        "SKILL-BODY",
        "AGENT-PURPOSE",
        "COMMAND-BODY <you all>",
        "TEAM-RULE",
    ):
        assert text in run.seen
    assert run.tools(agent_turn(run)) == {"read_file", "grep_search", "complete_task"}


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


@pytest.mark.parametrize("harness", SETUPS)
def test_no_skill_is_dropped_for_the_way_its_header_is_typed(tmp_path, harness):
    skills = {
        f".circle/skills/odd-{number}/SKILL.md": f"---\nname: odd-{number}\ndescription: {text}\n---\nBody\n"
        for number, text in enumerate(AWKWARD_DESCRIPTIONS)
    }
    with open_lab(harness, tmp_path) as lab:
        deliver(lab, harness, skills)
        seen = lab.ask("Hello.").seen
    assert [text for number, text in enumerate(AWKWARD_DESCRIPTIONS) if f"odd-{number}" not in seen] == []


def test_a_lab_has_only_loopback_and_only_the_given_environment(tmp_path):
    probe = "import os, socket; print([name for _, name in socket.if_nameindex()], os.environ.get('HOME'))"
    with open_lab("pi", tmp_path) as lab:
        assert lab.network.run([sys.executable, "-c", probe], cwd=tmp_path, env={}).stdout == "['lo'] None\n"


def test_codex_takes_a_scripted_tool_call(tmp_path):
    with open_lab("codex", tmp_path) as lab:
        run = lab.ask("Go.", script=[call("no_such_tool")])
    assert [
        item["call_id"] for item in run.requests[-1]["input"] if item.get("type") == "function_call_output"
    ]
