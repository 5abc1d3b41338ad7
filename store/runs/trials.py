"""An author's try at a draft, and what runs have shown about a revision."""

import re
from fnmatch import fnmatchcase

from store.assets import drafts
from store.assets import records as assets
from store.assets.records import Asset, Item, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.jsontext import JsonObject
from store.providers import naming
from store.runs import records
from store.runs.records import HarnessVersion, Run

# An agent lists tools as its harness names them, where the hub is the MCP server `hub`.
_HUB_TOOL = re.compile(r"mcp__hub(?:__(.+))?|(?:mcp_)?hub_(.+)")


def keep_draft(tx: Transaction, caller: Caller, scope: Scope, item: Item) -> tuple[Asset, Revision]:
    """A push of the same bytes finds this draft again, and so the trial's record goes with it."""
    caller.require(Action.PROPOSE, scope.id)
    asset = drafts.asset_for(tx, caller, scope, item)
    return asset, drafts.keep(tx, caller, asset, item)


def refuse_undeclared(tx: Transaction, run: Run, tool: str) -> HubError | None:
    """A trial is offered more than its draft declares, to show what it would reach for. It gets no more."""
    if not run.trial or _allows(tx, assets.revision(tx, run.revision_id), tool):
        return None
    tx.run("INSERT OR IGNORE INTO undeclared_calls VALUES (?, ?)", run.task_id, tool)
    return HubError(Code.SKILLPACK_CHECK_FAILED, f"The draft does not declare {tool}. Nothing was sent.")


def require_declared(db: Reader, task_id: str, skill: str) -> None:
    if beyond := db.values("SELECT tool FROM undeclared_calls WHERE run_id = ?", task_id):
        message = (
            f"In its trial, {skill} called {', '.join(beyond)}, which it does not declare. "
            "Add that to `tools` in a skill's skillpack.json or an agent's header, or mend the prompt."
        )
        raise HubError(Code.SKILLPACK_CHECK_FAILED, message, tools=beyond)


def check(db: Reader, asset: Asset, revision: Revision) -> None:
    """Where a draft declares no tools, its trial is only disclosed."""
    if trial := _last_trial(db, revision):
        require_declared(db, trial["taskId"], asset.name)


def explain(db: Reader, revision: Revision) -> JsonObject:
    trial = _last_trial(db, revision)
    return {"trial": trial, "knownCompatible": known_compatible(db, revision.id)} if trial else {}


def known_compatible(db: Reader, revision_id: str) -> list[HarnessVersion]:
    """Only skills: an agent or a command is not tried in its own form, so no harness was seen to load that."""
    rows = db.rows(
        "SELECT harness, nullif(version, '') FROM loaders "
        "JOIN revisions r ON r.id = loaders.revision_id JOIN assets a ON a.id = asset_id "
        "WHERE r.id = ? AND kind = ? ORDER BY 1, 2",
        revision_id,
        records.SKILL,
    )
    return [{"harness": harness, "version": version} for harness, version in rows]


def _allows(db: Reader, draft: Revision, tool: str) -> bool:
    declared = draft.manifest.get("tools")
    if not declared or assets.asset(db, draft.asset_id).kind == records.SKILL:
        return not declared or tool in declared
    named = filter(None, map(_HUB_TOOL.fullmatch, declared))
    return any(fnmatchcase(naming.flat(tool), naming.flat(name[1] or name[2] or "*")) for name in named)


def _last_trial(db: Reader, revision: Revision) -> JsonObject | None:
    """The last in which the skill was loaded, since one that never began shows nothing."""
    row = db.row(
        "SELECT id, principal_id, phase FROM runs CROSS JOIN tasks ON id = task_id "
        "WHERE revision_id = ? AND trial = 1 AND harness IS NOT NULL ORDER BY task_id DESC",
        revision.id,
    )
    if row is None:
        return None
    called = sorted({call["tool"] for call in records.calls(db, row["id"])})
    return {
        "taskId": row["id"],
        "by": name_of(db, row["principal_id"]),
        "phase": row["phase"],
        "called": called,
    }
