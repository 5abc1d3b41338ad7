"""The requests whose body or reply is as large as `Props.size`."""

from bench.doors import Fields
from bench.props import INSTALL, Props, at, key, name


def _upload(p: Props) -> Fields:
    return {"_name": name(), "_body": (text := p.text()).encode(), "_file": p.file(text)}


def _line(p: Props) -> Fields:
    return {"manifest": {"schema": "product-line/1", "name": name()}, **p.skill()}


def _artifact(p: Props) -> Fields:
    recipe = {"method": name(), "methodVersion": "1", "contractVersion": "1"}
    return {
        "name": "summary.txt",
        "text": p.text(),
        "sources": [Props(p.stage, p.hub, p.echo).original()["id"]],
    } | recipe


def _opening(p: Props) -> Fields:
    if not p.hub.api("GET", "/policy").get("auditBodies"):
        p.approved("/policy", {"policy": {"auditBodies": True}})
    return {"id": p.call()["taskId"], "_least": p.size}


def _reviewed_call(p: Props) -> Fields:
    declared = {"executionIsChange": True, "tools": {"echo": {"effect": "write"}}}
    p.post("/tasks", {**p.work(), "tool": f"{p.provider(declaration=declared)['_name']}.echo"})
    return {"id": p.hub.api("GET", "/approvals?newestFirst=true&limit=1")[0]["approvalId"]}


REQUESTS = {
    **at(
        _upload,
        "POST /v1/originals?name={_name}.txt",
        "POST /console/do/upload?name={_name}.txt",
        "hub upload {_file}",
    ),
    **at(lambda p: {"name": name(), "text": p.text()}, "POST /v1/originals", "MCP hub.upload_original"),
    **at(_artifact, "POST /v1/artifacts"),
    **at(Props.skill, "POST /v1/harness/import", "hub import {_folder}"),
    **at(
        lambda p: {"files": [{"path": path, "text": text} for path, text in p.skill_texts().items()]},
        "MCP hub.push_skill",
    ),
    **at(
        lambda p: p.asset("/harness/import", p.skill()) | {"_least": p.size},
        "GET /v1/assets/{id}/diff?path=notes.txt",
        "GET /console/assets/{id}?path=notes.txt",
    ),
    **at(_reviewed_call, "GET /v1/approvals/{id}", "GET /console/approvals/{id}", "GET /console/approvals"),
    **at(_line, "POST /v1/product-lines"),
    **at(lambda p: p.skill() | key() | {"worker": "idle"}, "POST /v1/trials"),
    **at(
        lambda p: p.decision("/harness/import", p.skill()),
        "POST /v1/approvals/{id}/decision",
        "POST /console/do/decide",
        "MCP hub.decide_approval",
        "hub approve {id} --yes",
        "hub decline {id} --yes",
    ),
    **at(Props.work, "POST /v1/tasks", "MCP hub.submit", "hub submit {tool} @{_file}"),
    **at(lambda p: {"skill": "report", "worker": "idle", "input": p.arguments()}, "MCP hub.run_skill"),
    **at(
        Props.new_input,
        "POST /v1/tasks/{id}/input",
        "MCP hub.respond",
        "hub task respond {id} @{_file} --replace-input",
    ),
    **at(lambda p: {**p.leased(), "_least": p.size // 2}, "POST /v1/leases/release"),
    **at(lambda p: {**p.sent(), **p.result()}, "POST /v1/leases/report"),
    **at(lambda p: {**p.leased_run(), "_least": p.size}, "POST /v1/leases/brief"),
    **at(
        lambda p: {"assets": [{"id": p.installable()["id"]}], "targets": ["codex"], "_least": p.size},
        "POST /v1/harness/fetch",
    ),
    **at(
        Props.installable,
        INSTALL,
        "GET /v1/assets/{id}/harness-export?target=codex",
        "GET /console/assets/{id}",
    ),
    **at(_opening, "POST /v1/audit/calls/{id}/open", "hub audit --open {id}"),
    **at(lambda p: {**_opening(p), "_least": 0}, "POST /console/do/open-call"),
    **at(
        lambda p: {"id": p.call()["taskId"], "_least": p.size // 2},
        "GET /v1/tasks/{id}/input",
        "GET /v1/tasks/{id}/result",
        "MCP hub.task_result",
        "hub task result {id}",
        "GET /console/tasks/{id}/input",
    ),
    **at(
        lambda p: {"id": p.call()["taskId"]},
        "GET /v1/tasks/{id}",
        "MCP hub.task_status",
        "GET /console/tasks/{id}",
        "GET /v1/tasks/{id}/events",
    ),
    **at(
        lambda p: {"id": p.call()["evidenceId"], "_least": p.size},
        "GET /v1/evidence/{id}/content",
        "GET /console/evidence/{id}/content",
    ),
    **at(lambda p: {"id": p.call()["evidenceId"]}, "GET /console/evidence/{id}", "hub evidence {id}"),
    **at(
        lambda p: p.original() | {"_least": p.size // 2},
        "GET /v1/materials/{id}/content",
        "GET /console/materials/{id}/content",
        "hub materials download {id} -o -",
    ),
    **at(
        lambda p: {"uri": f"hub://source/{p.original()['id']}", "_least": p.size // 2}, "MCP resources/read"
    ),
    **at(
        Props.original,
        "GET /console/materials/{id}",
        "POST /v1/originals/{id}/propose",
        "POST /console/do/propose-original",
        "GET /v1/materials/search?query=gateway",
    ),
    **at(
        Props.confirmation,
        "GET /v1/confirmations/{id}",
        "GET /console/confirmations/{id}",
        "GET /console/confirmations/{id}/arguments",
        "hub confirm {id} --yes",
    ),
}
