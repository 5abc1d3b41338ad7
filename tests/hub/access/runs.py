from tests.hub.access import FOREIGNER, MEMBERS, READERS, WORKER, Row
from tests.hub.registry.uploads import entries, publish, skill

DRAFT = {"harness": "claude-code", "files": entries({"tried/SKILL.md": skill("tried")})}
OF_A_LEASE = {"brief": {}, "start": {}, "note": {"step": {"kind": "loaded"}}}


async def populate(world):
    world.ids |= await publish(world.hub, {"runnable/SKILL.md": skill("runnable")}, scope="main")


ROWS = [
    Row("POST /v1/trials", MEMBERS | FOREIGNER, fields=DRAFT, then=("INVALID_PROFILE",)),
    Row("GET /v1/assets/{id}/compatibility", READERS, "runnable"),
    *(
        Row(
            f"POST /v1/leases/{step}",
            WORKER,
            fields={"fence": 1} | more,
            then=("TARGET_NOT_FOUND",),
            scoped=False,
        )
        for step, more in OF_A_LEASE.items()
    ),
]
