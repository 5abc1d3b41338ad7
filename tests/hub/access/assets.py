from tests.hub.access import ADMINS, FOREIGNER, MEMBERS, READERS, Row
from tests.hub.registry import uploads

STALE = {"inputRevisionId": "x", "targetIdentity": "x", "actionDigest": "x"}
FILES = {".claude/skills/kept/SKILL.md": uploads.skill("kept")}


async def populate(world):
    proposal = await uploads.send(world.apis["owner"], FILES)
    await world.hub.admin.decide(proposal)
    world.ids |= {"approval": proposal["approvalId"], "skill": proposal["assets"][0]["id"]}
    spare = await uploads.publish(world.hub, {".claude/skills/spare/SKILL.md": uploads.skill("spare")})
    world.ids["spare skill"] = spare["spare"]


ROWS = [
    Row("GET /v1/approvals", READERS | FOREIGNER),
    Row("GET /v1/approvals/{id}", READERS, "approval"),
    Row(
        "POST /v1/approvals/{id}/decision",
        ADMINS,
        "approval",
        {"approve": True, "binding": STALE},
        ("DECISION_CONFLICT",),
    ),
    Row("GET /v1/assets", READERS | FOREIGNER),
    Row("GET /v1/assets/{id}", READERS, "skill"),
    Row("GET /v1/assets/{id}/diff", READERS, "skill"),
    Row("POST /v1/assets/{id}/activate", ADMINS, "skill"),
    Row("POST /v1/assets/{id}/disable", ADMINS, "spare skill"),
    Row("GET /v1/assets/{id}/harness-export", READERS, "skill", {"target": "codex"}),
    Row("GET /v1/assets/{id}/deliveries", READERS, "skill"),
    Row(
        "POST /v1/harness/import",
        MEMBERS | FOREIGNER,
        fields={"harness": "claude-code", "files": uploads.entries(FILES)},
    ),
    Row("GET /v1/harness/assets", READERS | FOREIGNER),
    Row("GET /v1/harness/permissions", READERS | FOREIGNER),
    Row("POST /v1/harness/fetch", READERS, fields={"assets": [{"id": "{skill}"}], "targets": ["codex"]}),
]
