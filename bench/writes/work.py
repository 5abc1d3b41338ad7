"""Calls, tasks, materials and workers."""

from bench.props import Props, at, key, name

REQUESTS = {
    **at(
        lambda p: {"name": "echo.echo", "arguments": p.arguments()} | key(),
        "POST /v1/tools/{name}/call",
        "POST /console/do/call",
    ),
    **at(Props.work, "POST /console/do/hand-over"),
    **at(Props.new_input, "POST /console/do/give-input"),
    **at(
        lambda p: {"id": p.queued()["_task"]},
        "POST /v1/tasks/{id}/cancel",
        "POST /console/do/cancel",
        "MCP hub.cancel_task",
        "hub task cancel {id}",
    ),
    **at(
        lambda p: {"id": p.queued()["_task"], "assignee": "admin"},
        "POST /v1/tasks/{id}/assignment",
        "POST /console/do/assign",
        "hub task assign {id} {assignee}",
    ),
    **at(
        lambda p: {**p.unknown(), "happened": True, "statement": "Seen"},
        "POST /v1/tasks/{id}/reconcile",
        "POST /console/do/reconcile",
        "hub task reconcile {id} --happened --statement {statement} --yes",
    ),
    **at(
        lambda p: {**(asked := p.confirmation()), "argsDigest": asked["_digest"]},
        "POST /v1/confirmations/{id}/confirm",
        "POST /console/do/confirm",
    ),
    **at(Props.confirmation, "POST /v1/confirmations/{id}/decline", "POST /console/do/decline"),
    **at(
        lambda _: {},
        "POST /v1/queues/exceptions/dismiss",
        "POST /console/do/dismiss",
        "hub queue exceptions --dismiss",
    ),
    **at(
        lambda p: {"statement": name(), "origin": "person", "cites": [p.original()["id"]]},
        "POST /v1/claims",
        "hub materials claim {statement} --origin {origin} --cite {cites[0]}",
    ),
    **at(
        lambda p: {"name": name(), "items": [p.original()["id"]]},
        "POST /v1/snapshots",
        "hub materials snapshot {name} {items[0]}",
    ),
    **at(
        lambda _: {"name": name()}, "POST /v1/workers", "POST /console/do/add-worker", "hub worker add {name}"
    ),
    **at(
        lambda p: {"name": p.worker()["_name"]},
        "POST /v1/workers/{name}/revoke",
        "POST /console/do/revoke-worker",
        "hub worker revoke {name}",
    ),
    **at(lambda p: {**p.queued(), "waitMs": 5000, "_least": 200}, "POST /v1/leases/claim"),
    **at(
        lambda p: {"_token": (held := p.leased())["_token"], "leases": [{"fence": held["fence"]}]},
        "POST /v1/leases/renew",
    ),
    **at(Props.leased, "POST /v1/leases/intent"),
    **at(Props.question, "POST /v1/leases/ask"),
    **at(Props.answered, "POST /v1/leases/answers"),
    **at(Props.leased_run, "POST /v1/leases/start"),
    **at(lambda p: {**p.leased_run(), "step": {"kind": "loaded"}}, "POST /v1/leases/note"),
}
