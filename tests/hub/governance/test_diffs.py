import re

from hypothesis import given, settings
from hypothesis import strategies as st

from hub.harness.items import File
from store.assets import diffs
from tests.cli import Cli
from tests.hub.registry import uploads

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"]), max_size=30)


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    rebuilt, at = [], 0
    for line in diffs.of_text("".join(old), "".join(new))["diff"].splitlines(keepends=True):
        if hunk := re.match(r"@@ -(\d+)", line):
            rebuilt, at = rebuilt + old[at : int(hunk[1]) - 1], int(hunk[1]) - 1
        else:
            rebuilt += [line[1:]] * (line[0] != "-")
            at += line[0] != "+"
    assert rebuilt + old[at:] == new


async def test_a_reviewer_sees_what_changes_and_what_is_hidden(hub, tmp_path):
    async def send(body, extra):
        files = uploads.entries({".claude/skills/a/SKILL.md": uploads.skill("a", body)})
        files += [File(f".claude/skills/a/{path}", content).to_json() for path, content in extra.items()]
        return await hub.admin.post("/v1/harness/import", harness="claude-code", files=files)

    await hub.admin.decide(await send("Be kind", {}))
    proposal = await send(
        "Be\u202e kind\U000e0041", {"logo.png": b"\xff\xfe", "big.txt": b"x" * (diffs.TEXT_PER_REPLY + 1)}
    )
    shown = (await Cli(hub, tmp_path)("approvals", proposal["approvalId"])).stdout
    for part in ("-Be kind\n+Be⟦U+202E⟧ kind⟦U+E0041⟧\n", "adds 2 hidden", "Not text", "Too large"):
        assert part in shown
    path = f"/v1/assets/{proposal['assets'][0]['id']}/diff"
    [large] = [
        file["path"] for file in (await hub.admin.get(path))["files"] if file.get("omitted") == "large"
    ]
    [back] = (await hub.admin.get(path, base=2, to=1, path=large))["files"]
    assert (back["change"], back["diff"].count("x")) == ("removed", diffs.TEXT_PER_REPLY + 1)
