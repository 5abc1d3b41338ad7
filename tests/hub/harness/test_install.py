import errno
import os

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.harness.adapters import ADAPTERS, detect
from hub.harness.formats.blocks import hand_written, read_blocks, write_blocks
from hub.harness.formats.lockfile import LOCK_FILE, read_lock
from hub.harness.importing.scan import scan
from hub.harness.installing.install import check, install, uninstall
from hub.harness.items import File
from store.assets import records
from store.errors import HubError
from tests.hub.harness.folders import approved, contents, skill, write

ENTRY = ".claude/skills/a/SKILL.md"
FIRST = {
    ENTRY: skill("a"),
    ".claude/skills/a/run.sh": "#!/bin/sh\n",
    ".claude/skills/a/logo.png": bytes(range(256)),
    ".claude/skills/a/old/notes.md": "Old",
    ".claude/skills/a/swap": "A file",
}
SECOND = {
    ENTRY: skill("a", body="New"),
    ".claude/skills/a/run.sh": "#!/bin/bash\n",
    ".claude/skills/a/logo.png": bytes(range(256)),
    ".claude/skills/a/old": "Now a file",
    ".claude/skills/a/swap/inner": "Now a folder",
}


@pytest.fixture
def revisions(tmp_path_factory):
    return lambda files, number=1: approved(write(tmp_path_factory.mktemp("source"), files), number)


@pytest.fixture
def as_written(tmp_path_factory):
    return lambda files: contents(write(tmp_path_factory.mktemp("expected"), files))


def test_bytes_and_modes_survive_install_and_update_and_uninstall_leaves_nothing(
    tmp_path, revisions, as_written
):
    assert install(tmp_path, revisions(FIRST), ["claude-code"]).installed == ["a"]
    assert contents(tmp_path) == as_written(FIRST)
    assert install(tmp_path, revisions(FIRST)).unchanged == ["a"]
    (second,) = revisions(SECOND, 2)
    assert install(tmp_path, [second]).updated == ["a"]
    assert (contents(tmp_path), check(tmp_path)) == (as_written(SECOND), [])
    locked = read_lock(tmp_path)["skill:a"]
    assert (locked.revision, locked.sha256, locked.targets) == (2, second.item.digest, ("claude-code",))
    assert uninstall(tmp_path, ["skill:a"]).removed == ["a"]
    assert not list(tmp_path.iterdir())


def test_a_pinned_revision_stays_until_it_is_unpinned(tmp_path, revisions, as_written):
    install(tmp_path, revisions(FIRST), ["claude-code"], pin=True)
    assert install(tmp_path, revisions(SECOND, 2)).warnings == ["a: It is pinned to revision 1."]
    assert contents(tmp_path) == as_written(FIRST)
    assert install(tmp_path, revisions(SECOND, 2), pin=False).updated == ["a"]


def test_drift_is_found_and_an_edit_is_kept_unless_forced(tmp_path, revisions):
    install(tmp_path, revisions(FIRST), ["claude-code"])
    (tmp_path / ".claude/skills/a/run.sh").chmod(0o644)
    (tmp_path / ".claude/skills/a/logo.png").unlink()
    edited = contents(write(tmp_path, {ENTRY: "Mine"}))
    drift = [problem.message.split(".")[0] for problem in check(tmp_path)]
    assert drift == ["It was edited", "It is missing", "Its mode was changed"]
    for report in (install(tmp_path, revisions(SECOND, 2)), uninstall(tmp_path, ["skill:a"])):
        assert f"{ENTRY} was edited" in report.clashes[0]
    assert contents(tmp_path) == edited
    assert install(tmp_path, revisions(FIRST), force=True).updated == ["a"]
    assert check(tmp_path) == []


def test_an_edit_that_was_imported_and_approved_is_no_longer_drift(tmp_path, revisions):
    install(tmp_path, revisions(FIRST), ["claude-code"])
    write(tmp_path, {ENTRY: skill("a", body="Better")})
    assert install(tmp_path, approved(tmp_path, 2)).updated == ["a"]
    assert check(tmp_path) == []


def test_a_link_put_in_place_of_an_installed_file_keeps_its_target(tmp_path, revisions):
    install(write(tmp_path, {"mine.md": skill("a")}), revisions(FIRST), ["claude-code"])
    (tmp_path / ENTRY).unlink()
    (tmp_path / ENTRY).symlink_to(tmp_path / "mine.md")
    assert "is a link" in uninstall(tmp_path, ["skill:a"], force=True).clashes[0]
    assert (tmp_path / "mine.md").exists()


def test_the_lock_holds_the_sha_that_the_store_gives_the_revision(tmp_path, revisions):
    (revision,) = revisions(FIRST)
    item = revision.item
    files = tuple(
        records.File(file.path, file.sha256, len(file.data), file.executable) for file in item.files
    )
    install(tmp_path, [revision], ["pi"])
    assert (
        read_lock(tmp_path)["skill:a"].sha256
        == records.Item(item.kind, item.name, item.manifest, files).sha256
    )


def test_hand_written_files_are_never_touched(tmp_path, revisions):
    mine = {
        ENTRY: "Mine",
        ".claude/skills/b/mine.md": "Mine",
        ".mcp.json": "{}",
        ".codex/config.toml": "# Mine",
    }
    before = contents(write(tmp_path, mine))
    wanted = revisions(FIRST | {".claude/skills/b/SKILL.md": skill("b")})
    report = install(tmp_path, wanted, ["claude-code", "codex"], force=True)
    assert (report.installed, len(report.clashes)) == (["b"], 1)
    assert f"{ENTRY} was not written by the hub" in report.clashes[0]
    uninstall(tmp_path, ["skill:a", "skill:b"], force=True)
    assert contents(tmp_path) == before


def test_the_authors_own_originals_are_neither_doubled_nor_taken_over(tmp_path):
    before = contents(write(tmp_path, FIRST | {"CLAUDE.md": "Rule\n"}))
    assert not install(tmp_path, approved(tmp_path), ["claude-code"]).clashes
    assert contents(tmp_path) == before
    assert len(uninstall(tmp_path, read_lock(tmp_path)).removed) == 2
    assert contents(tmp_path) == before


def test_every_harness_is_reached_by_two_identical_copies(tmp_path, revisions):
    install(tmp_path, revisions({ENTRY: skill("a")}), ["pi"])
    assert list(contents(tmp_path)) == [".pi/skills/a/SKILL.md"]
    install(tmp_path, revisions({ENTRY: skill("a")}), ADAPTERS)
    assert contents(tmp_path) == dict.fromkeys(
        [ENTRY, ".agents/skills/a/SKILL.md"], (skill("a").encode(), False)
    )


def test_a_rewritten_copy_stays_out_of_the_shared_folder(tmp_path, revisions):
    text = "\ufeff---\nname: a\ndescription: When: x\n---\n"
    install(tmp_path, revisions({ENTRY: text}), ADAPTERS)
    assert {path.split("/")[0] for path in contents(tmp_path)} == {".claude", ".codex", ".pi", ".gemini"}


@pytest.mark.parametrize("inside", ["", ".claude", ".claude/skills"])
def test_an_import_takes_what_people_wrote_and_not_what_the_hub_installed(tmp_path, revisions, inside):
    plugin = {"kit/.claude-plugin/plugin.json": "{}", "kit/commands/go.md": "Go"}
    plugin |= {f"kit/skills/{name}/SKILL.md": skill(name) for name in ("kept", "edited", "grown")}
    install(tmp_path, revisions(plugin), ADAPTERS)
    own = {"edited/SKILL.md": skill("edited", body="New"), "grown/a.md": "", "mine/SKILL.md": skill("mine")}
    write(tmp_path / ".claude/skills", own)
    batch = scan(tmp_path / inside)
    assert ([item.name for item in batch.items], batch.problems) == (["edited", "grown", "mine"], ())
    assert "was skipped" in batch.notices[0]
    assert [item.name for item in scan(tmp_path / ".claude/skills/kept").items] == ["kept"]


def test_two_plugins_skills_of_one_name_are_both_installed(tmp_path, revisions):
    files = {f"{name}/.claude-plugin/plugin.json": "{}" for name in "pq"}
    both = revisions(files | {f"{name}/skills/a/SKILL.md": skill("a", body=name) for name in "pq"})
    assert install(tmp_path, both, ["claude-code", "gemini"]).installed == ["p:a", "q:a"]
    assert (tmp_path / ".claude/skills/q-a/SKILL.md").read_text() == skill("a", body="q")
    assert (tmp_path / ".gemini/skills/q-a/SKILL.md").read_text() == skill("q-a", body="q")


def test_two_assets_never_share_a_path(tmp_path, revisions):
    both = revisions({".claude/commands/git/go.md": "Go", ".claude/commands/git-go.md": "Go"})
    assert "belongs to git-go" in install(tmp_path, both, ["pi"]).clashes[0]


def test_instructions_go_in_one_block_per_file_and_leave_the_rest_alone(tmp_path, revisions):
    before = contents(write(tmp_path, {"AGENTS.md": "\ufeffMine\r\nno line end"}))
    (tmp_path / "AGENTS.md").chmod(0o600)
    install(tmp_path, revisions({"CLAUDE.md": "Rule\r\n"}), ADAPTERS)
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        assert read_blocks((tmp_path / name).read_bytes()) == {"instruction:claude": b"Rule\r\n"}
    assert [item.entry.data for item in scan(tmp_path).items] == [before["AGENTS.md"][0]]
    with (tmp_path / "CLAUDE.md").open("a") as file:
        file.write("Added later\n")
    assert install(tmp_path, revisions({"CLAUDE.md": "New rule"}, 2)).updated == ["claude"]
    assert check(tmp_path) == []
    uninstall(tmp_path, ["instruction:claude"])
    assert contents(tmp_path) == before | {"CLAUDE.md": (b"Added later\n", False)}
    assert (tmp_path / "AGENTS.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("old", "new"), [("Rule", "Mine"), ("hub:end", "end")])
def test_a_damaged_block_is_drift_and_is_left_alone(tmp_path, revisions, old, new):
    install(tmp_path, revisions({"AGENTS.md": "Rule"}), ["codex"])
    damaged = contents(write(tmp_path, {"AGENTS.md": (tmp_path / "AGENTS.md").read_text().replace(old, new)}))
    assert [problem.path for problem in check(tmp_path)] == ["AGENTS.md"]
    assert install(tmp_path, revisions({"AGENTS.md": "New"}, 2)).clashes
    assert contents(tmp_path) == damaged


def test_no_block_is_added_to_a_file_in_another_encoding(tmp_path, revisions):
    (tmp_path / "AGENTS.md").write_text("Mine\n", "utf-16")
    before = contents(tmp_path)
    [clash] = install(tmp_path, revisions({"AGENTS.md": "Rule"}), ["codex"]).clashes
    assert "AGENTS.md: It is not UTF-8" in clash
    assert contents(tmp_path) == before


def test_a_new_instruction_file_that_hides_a_hand_written_one_is_reported(tmp_path, revisions):
    report = install(
        write(tmp_path, {"AGENTS.md": "Mine"}), revisions({"GEMINI.md": "Rule"}), ["claude-code"]
    )
    assert "Claude Code reads the new CLAUDE.md instead of AGENTS.md" in report.warnings[0]


def test_links_inside_the_folder_are_kept_and_lead_to_one_copy(tmp_path, revisions):
    before = contents(write(tmp_path, {"AGENTS.md": "Mine\n", ".agents/skills/keep": "", ".claude/keep": ""}))
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / ".claude/skills").symlink_to("../.agents/skills")
    report = install(tmp_path, revisions({ENTRY: skill("a"), "CLAUDE.md": "Rule"}), ["claude-code", "codex"])
    assert (report.clashes, check(tmp_path)) == ([], [])
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert (tmp_path / "AGENTS.md").read_text().count("Rule") == 1
    uninstall(tmp_path, read_lock(tmp_path))
    assert contents(tmp_path) == before | {"CLAUDE.md": before["AGENTS.md"]}


@pytest.mark.parametrize("link", [".claude", ".claude/skills/a", ENTRY, "CLAUDE.md"])
def test_a_link_out_of_the_folder_is_not_followed(tmp_path, revisions, link):
    outside, project = write(tmp_path / "outside", {"file": "Theirs"}), tmp_path / "project"
    (project / link).parent.mkdir(parents=True)
    (project / link).symlink_to(outside / "file" if link.endswith(".md") else outside)
    report = install(
        project, revisions({ENTRY: skill("a"), "CLAUDE.md": "Rule"}), ["claude-code"], force=True
    )
    assert f"{link} is a link that leaves the folder" in report.clashes[0]
    assert contents(outside) == {"file": (b"Theirs", False)}


@pytest.mark.parametrize("path", ["../../../../escaped", "/escaped"])
def test_a_path_that_leaves_the_folder_is_refused(tmp_path, revisions, path):
    (revision,) = revisions({ENTRY: skill("a")})
    item = evolve(revision.item, files=(*revision.item.files, File(path, b"")))
    with pytest.raises(HubError, match="The path"):
        install(tmp_path / "project", [evolve(revision, item=item)], ["claude-code"])
    assert not contents(tmp_path)


@pytest.mark.parametrize("claimed", ["main.py", ".claude/../main.py", '"'])
def test_a_lock_file_cannot_claim_other_files(tmp_path, revisions, claimed):
    install(write(tmp_path, {"main.py": skill("a")}), revisions({ENTRY: skill("a")}), ["claude-code"])
    write(tmp_path, {LOCK_FILE: (tmp_path / LOCK_FILE).read_text().replace(ENTRY, claimed)})
    with pytest.raises(HubError):
        uninstall(tmp_path, ["skill:a"], force=True)
    assert (tmp_path / "main.py").exists()


def fail_at(monkeypatch, function, number):
    calls, real = iter(range(1000)), getattr(os, function)

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


def test_a_full_disk_changes_nothing(tmp_path, revisions, as_written, monkeypatch):
    install(tmp_path, revisions(FIRST), ["claude-code"])
    fail_at(monkeypatch, "fsync", 2)
    with pytest.raises(HubError, match="No space"):
        install(tmp_path, revisions(SECOND, 2))
    assert (contents(tmp_path), check(tmp_path)) == (as_written(FIRST), [])


@pytest.mark.parametrize("renames", range(1, 6))
@pytest.mark.parametrize("is_update", [False, True])
def test_the_next_install_finishes_an_interrupted_one(
    tmp_path, revisions, as_written, monkeypatch, renames, is_update
):
    if is_update:
        install(tmp_path, revisions(FIRST), ["claude-code"])
    fail_at(monkeypatch, "replace", renames)
    with pytest.raises(HubError):
        install(tmp_path, revisions(SECOND, 2), ["claude-code"])
    assert "interrupted" in check(tmp_path)[0].message
    assert not install(tmp_path, revisions(SECOND, 2)).clashes
    assert (contents(tmp_path), check(tmp_path)) == (as_written(SECOND), [])
    uninstall(tmp_path, ["skill:a"])
    assert not contents(tmp_path)


def test_a_user_install_uses_each_harnesss_home_folder(tmp_path, revisions):
    install(
        tmp_path,
        revisions({".claude/commands/go.md": "Go", "CLAUDE.md": "Rule"}),
        ["opencode", "pi"],
        user=True,
    )
    assert sorted(contents(tmp_path)) == [
        ".config/opencode/AGENTS.md",
        ".config/opencode/commands/go.md",
        ".pi/agent/AGENTS.md",
        ".pi/agent/prompts/go.md",
    ]
    assert detect(tmp_path, user=True) == ["opencode", "pi"]


def test_harnesses_are_detected_by_their_files(tmp_path):
    assert detect(write(tmp_path, {"AGENTS.md": ""})) == []
    assert detect(write(tmp_path, {"CLAUDE.md": "", "opencode.json": "", ".circle/x": ""})) == [
        "claude-code",
        "opencode",
        "circle",
    ]


texts = st.text("ab \n\r<->").map(str.encode)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(texts, st.dictionaries(st.sampled_from("xyz"), texts), st.permutations("xyz"))
def test_blocks_hold_exact_bytes_and_leave_no_trace(original, blocks, order):
    content = write_blocks(original, blocks)
    assert (read_blocks(content), hand_written(content)) == (blocks, original)
    for asset_id in order:
        content = write_blocks(content, {asset_id: None})
    assert content == original


def test_a_file_added_to_an_installed_skill_is_drift_but_clutter_is_not(tmp_path, revisions):
    install(tmp_path, revisions(FIRST), ["claude-code"])
    added = {"a/old/more.sh": "", "a/__pycache__/run.pyc": "", "mine/SKILL.md": skill("mine")}
    write(tmp_path / ".claude/skills", added)
    assert [problem.path for problem in check(tmp_path)] == [".claude/skills/a/old/more.sh"]
    with pytest.raises(HubError, match="not a folder"):
        check(tmp_path / "mistyped")
