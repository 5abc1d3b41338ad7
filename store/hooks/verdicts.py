"""What a rule said about one subject: the record that stays, and the refusal that a caller gets."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from store import audit, jsontext
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.hooks.manifests import Rule
from store.hooks.points import Point
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject, Raw
from store.tasks import records as tasks
from store.tasks.records import Task

Decision: TypeAlias = Literal["pass", "block", "failed"]

_QUOTED_FACTS = 300


class VerdictSummary(TypedDict):
    ruleId: str
    ruleName: str
    ruleVersion: int
    event: Point
    line: int | None
    originalSha256: str
    verdict: Decision
    code: str | None


class VerdictView(VerdictSummary):
    facts: Raw | None
    operationId: str
    inputRevisionId: str
    at: Timestamp


class Verdict(NamedTuple):
    rule: Rule
    point: Point
    line: int | None
    original_sha256: str  # of the command tree or contract; where there is none, of the input
    decision: Decision = "pass"
    code: str | None = None
    facts: JsonObject | None = None

    def summary(self) -> VerdictSummary:
        """All but the facts, which may quote the call."""
        return {
            "ruleId": self.rule.id,
            "ruleName": self.rule.name,
            "ruleVersion": self.rule.version,
            "event": self.point,
            "line": self.line,
            "originalSha256": self.original_sha256,
            "verdict": self.decision,
            "code": self.code,
        }


def record(tx: Transaction, task: Task, operation_id: str, given: Iterable[Verdict]) -> None:
    for verdict in given:
        rule, summary = verdict.rule, JsonObject(verdict.summary())
        tx.run(
            "INSERT INTO verdicts VALUES (?1, (SELECT coalesce(max(position), 0) + 1 FROM verdicts "
            "WHERE task_id = ?1), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            task.id,
            tx.now,
            operation_id,
            task.input_revision_id,
            rule.id,
            rule.name,
            rule.version,
            verdict.point.value,
            verdict.line,
            verdict.original_sha256,
            verdict.decision,
            verdict.code,
            None if verdict.facts is None else jsontext.encode(verdict.facts),
        )
        tasks.announce(tx, task, "hook.verdict", **summary)
        # Administrators read the audit, and a short input can be guessed from it.
        del summary["originalSha256"]
        audit.record(tx, None, task.scope_id, "hook.verdict", rule.name, task.id, **summary)


def of_task(db: Reader, task_id: str) -> list[VerdictView]:
    return [
        {
            **Verdict(
                Rule(row["rule_id"], row["rule_name"], row["rule_version"]),
                Point(row["point"]),
                row["line"],
                row["original_sha256"],
                row["decision"],
                row["code"],
            ).summary(),
            "facts": row["facts"] and Raw(row["facts"]),
            "operationId": row["operation_id"],
            "inputRevisionId": row["input_revision_id"],
            "at": rfc3339(row["at"]),
        }
        for row in db.rows("SELECT * FROM verdicts WHERE task_id = ? ORDER BY position", task_id)
    ]


def refusal(task: Task, verdict: Verdict) -> HubError:
    """For a verdict that is no pass. Its message is all that a model reads, so it says what did and did not run."""
    details: JsonObject = {**verdict.summary(), "inputRevisionId": task.input_revision_id}
    del details["code"], details["verdict"]
    rule, facts = verdict.rule, verdict.facts or {}
    if verdict.point is not Point.AFTER_RESULT:
        what, then = "this call" if verdict.line is None else f"line {verdict.line}", "Nothing was sent."
    else:
        details["resultWithheld"] = True
        what, then = "the result", "The result is withheld."
        if task.writes:
            then = "The write was sent and answered; only its result is withheld. Do not make it again."
    who = f"The rule {rule.name} (version {rule.version})"
    if verdict.decision == "failed":
        message = f"{who} could not judge {what}. {facts['cause']} {then}"
        return HubError(Code[str(verdict.code)], message, **details)
    quoted = jsontext.encode(facts).decode()
    why = f": {quoted[:_QUOTED_FACTS]}{'…' * (len(quoted) > _QUOTED_FACTS)}" if facts else ""
    message = f"{who} blocked {what}{why}. {then}"
    return HubError(Code.HOOK_BLOCKED, message, blockCode=verdict.code, facts=facts, **details)
