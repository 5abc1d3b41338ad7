"""New things for a timed request to act on, so that each one has its whole job to do."""

import re
import secrets
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlencode

import attrs
import tomlkit
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from bench.doors import Fields, send
from bench.servers.echo import Echo
from bench.servers.hub import Hub
from bench.stage import BenchError, Stage
from hub.client.approvals import binding_of
from hub.harness.items import File
from store import jsontext

PASSWORD = "a-password-for-the-benchmark"
HANDLER = {"event": "beforeDispatch", "language": "shell", "source": """echo '{"decision": "pass"}'"""}
CALLBACK = "http://127.0.0.1/callback"
INSTALL = "hub install {_name} --target opencode --dir {_folder}"

_LINE = "The gateway answered request {} in 12 ms, and wrote src/größe.py: nothing more to report.\n"


def name() -> str:
    return f"n{secrets.token_hex(6)}"


def key() -> dict[str, str]:
    return {"idempotencyKey": name()}


@attrs.frozen(slots=False)
class Props:
    """On a hub that has been through `reads.furnish`. Whatever has a body has about `size` bytes."""

    stage: Stage
    hub: Hub
    echo: Echo
    size: int = 1000

    def post(self, path: str, fields: Fields) -> dict[str, Any]:
        return dict(jsontext.decode(send(self.hub, f"POST /v1{path}", fields)[1])["data"])

    def done(self, label: str, fields: Fields) -> Fields:
        send(self.hub, label, fields)
        return fields

    def text(self) -> str:
        lines = self.size // len(_LINE.format(123456).encode())
        return name() + "".join(map(_LINE.format, range(100_000, 100_000 + lines)))

    def file(self, content: str) -> Path:
        (path := self.stage.scratch("file") / name()).write_text(content, encoding="utf-8")
        return path

    def json_file(self, value: Fields) -> Path:
        return self.file(jsontext.encode(value).decode())

    def approved(self, path: str, fields: Fields) -> dict[str, Any]:
        self.hub.approve((proposal := self.post(path, fields))["approvalId"])
        return proposal

    def asset(self, path: str, fields: Fields) -> dict[str, Any]:
        asset = self.approved(path, fields)["assets"][-1]
        return {"id": asset["id"], "_name": asset["name"]}

    def disabled(self, asset: Fields) -> Fields:
        if approval_id := self.post("/assets/{id}/disable", asset).get("approvalId"):
            self.hub.approve(approval_id)
        return asset

    def decision(self, path: str, fields: Fields) -> Fields:
        approval = self.hub.api("GET", f"/approvals/{self.post(path, fields)['approvalId']}")
        return {"id": approval["approvalId"], "approve": True, "binding": binding_of(approval)}

    def invitation(self) -> Fields:
        invited = self.approved("/users", {"username": (username := name())})
        return {"invitation": invited["invitation"], "password": PASSWORD, "_name": username}

    def person(self) -> Fields:
        invitation = self.invitation()
        return {"_name": invitation["_name"], "_token": self.post("/invitations/accept", invitation)["token"]}

    def terminal(self) -> Fields:
        """One that waits, with the consent of someone who has signed in since."""
        started = self.post("/login/device", {})
        consent = urlencode({"code": started["userCode"], "allow": "yes"}).encode()
        return {"_code": started["deviceCode"], "_body": consent, "_token": self.person()["_token"]}

    def allowed_terminal(self) -> Fields:
        send(self.hub, "POST /console/device", terminal := self.terminal())
        return {"deviceCode": terminal["_code"]}

    def consent(self) -> Fields:
        registered = send(self.hub, "POST /oauth/register", {"redirect_uris": [CALLBACK]})[1]
        client, verifier = {"client_id": jsontext.decode(registered)["client_id"]}, secrets.token_urlsafe(48)
        pkce = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        query = urlencode(client | pkce | {"response_type": "code"})
        return {"_client": client, "_verifier": verifier, "_query": query, "_body": b"allow=yes&scope=main"}

    def grant(self) -> Fields:
        page = send(self.hub, "POST /console/authorize?{_query}", consent := self.consent())[1]
        [code] = set(re.findall(r"\?code=(\w+)", page.decode()))
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": consent["_verifier"]}
        return {"_client": consent["_client"], "_body": urlencode(consent["_client"] | form).encode()}

    def oauth_token(self) -> Fields:
        issued = jsontext.decode(send(self.hub, "POST /oauth/token", grant := self.grant())[1])
        return {"token": issued["access_token"], **grant["_client"]}

    def profile(self, **settings: str) -> str:
        text = tomlkit.dumps({"url": self.echo.url, "scopes": ["main"], **settings})
        (self.hub.data / "profiles" / f"{(profile := name())}.toml").write_text(text, encoding="utf-8")
        return profile

    def oauth_profile(self) -> str:
        urls = {
            f"oauth_{end}_url": self.echo.url.replace("mcp", end) for end in ("token", "device", "authorize")
        }
        return self.profile(oauth_client_id="hub", **urls)

    def provider(self, **request: Any) -> dict[str, Any]:
        return self.asset("/providers", {"name": name(), "profile": self.profile()} | request)

    def changed_provider(self) -> Fields:
        provider = self.provider(profile=(profile := self.profile()))
        with (self.hub.data / "profiles" / f"{profile}.toml").open("a") as file:
            file.write("timeout = 60\n")
        return provider

    @cached_property
    def oauth_provider(self) -> Fields:
        login = self.post("/credentials/logins", {"profile": (profile := self.oauth_profile())})["loginId"]
        self.hub.api("GET", f"/credentials/logins/{login}?waitMs=10000")
        return self.provider(
            profile=profile, login=login, declaration={"credential": {"mode": "oauth-login"}}
        )

    def skill_texts(self) -> dict[str, str]:
        header = f"---\nname: {(skill := name())}\ndescription: Reports\n---\n"
        return {f"{skill}/SKILL.md": f"{header}Report.\n", f"{skill}/notes.txt": self.text()}

    def skill(self) -> dict[str, Any]:
        files = [File(path, text.encode()) for path, text in self.skill_texts().items()]
        folder = self.stage.scratch("project")
        for file in files:
            (path := folder / ".claude/skills" / file.path).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
        return {"harness": "claude-code", "files": [file.to_json() for file in files], "_folder": folder}

    def installable(self) -> dict[str, Any]:
        return self.asset("/harness/import", self.skill()) | {"_folder": self.stage.scratch("project")}

    def bot(self) -> Fields:
        return {"name": name(), "skill": "report", "trigger": {"event": "webhook"}, "worker": "idle"}

    def running_bot(self) -> Fields:
        """The one with a past."""
        [bot] = (each for each in self.hub.api("GET", "/bots") if each["name"] == "nightly")
        return self.done("POST /v1/bots/{id}/activate", {"id": bot["id"], "_name": bot["name"]})

    def event(self, bot: Fields) -> Fields:
        return {**bot, "externalId": name(), "_token": self.post("/bots/{id}/secret", bot)["token"]}

    def hook(self) -> Fields:
        return HANDLER | {"name": name(), "tools": ["none.*"], "_file": self.file(HANDLER["source"])}

    def original(self) -> dict[str, Any]:
        uploaded = self.post("/originals?name={_name}.txt", {"_name": name(), "_body": self.text().encode()})
        return {"id": uploaded["id"]}

    def arguments(self) -> Fields:
        return {"text": name(), "more": self.text()}

    def work(self) -> Fields:
        given = self.arguments()
        return {
            "title": "Bench",
            "tool": "echo.echo",
            "input": given,
            "_file": self.json_file(given),
            **key(),
        }

    def new_input(self) -> Fields:
        given = self.arguments()
        return {"id": self.queued()["_task"], "input": given, "_file": self.json_file(given)}

    def call(self) -> Fields:
        """Its arguments and its result are both of the size."""
        call = {"arguments": {**self.arguments(), "fill": self.size}} | key()
        return self.post("/tools/echo.echo/call", call)

    def confirmation(self) -> Fields:
        with suppress(BenchError):  # the refusal leaves the request
            self.post("/tools/guarded.echo/call", {"arguments": self.arguments()} | key())
        asked = self.hub.api("GET", "/confirmations")[0]
        return {"id": asked["confirmationId"], "_digest": asked["argsDigest"]}

    def worker(self) -> Fields:
        return {"_name": (worker := name()), "_token": self.post("/workers", {"name": worker})["token"]}

    def queued(self) -> Fields:
        """A write that waits for a worker of its own."""
        worker = self.worker()
        provider = self.provider(
            declaration={"workers": [worker["_name"]], "tools": {"echo": {"effect": "write"}}}
        )
        work = {"title": "Bench", "tool": f"{provider['_name']}.echo", "input": self.arguments()}
        return {"_task": self.post("/tasks", work | key())["taskId"], "_token": worker["_token"]}

    def leased(self) -> Fields:
        queued = self.queued()
        return {**queued, "fence": self.post("/leases/claim", {**queued, "waitMs": 5000})["order"]["fence"]}

    def sent(self) -> Fields:
        self.post("/leases/intent", lease := self.leased())
        return lease

    def result(self) -> Fields:
        return {
            "result": b64encode(
                jsontext.encode({"content": [{"type": "text", "text": self.text()}]})
            ).decode()
        }

    def unknown(self) -> Fields:
        lease = self.sent()
        self.post(
            "/leases/report", {**lease, "failure": {"code": "UPSTREAM_TIMEOUT", "message": "No answer."}}
        )
        return {"id": lease["_task"]}

    def question(self) -> Fields:
        return {**self.sent(), "requests": {"sure": {"message": "Sure?"}}}

    def answered(self) -> Fields:
        asked = self.post("/leases/ask", question := self.question())
        self.post("/tasks/{id}/input", {"id": question["_task"], "action": "decline"})
        return {"_token": question["_token"], "fence": question["fence"], **asked}

    def leased_run(self) -> Fields:
        worker, skill = self.worker(), self.asset("/harness/import", self.skill())
        self.post("/tasks", {"title": "Bench", "skill": skill["_name"], "worker": worker["_name"]} | key())
        order = self.post("/leases/claim", {**worker, "waitMs": 5000, "runs": True})["order"]
        return {**worker, "fence": order["fence"]}


Prepare: TypeAlias = Callable[[Props], Fields]


def at(prepare: Prepare, *labels: str) -> dict[str, Prepare]:
    """The doors that take the same fields."""
    return dict.fromkeys(labels, prepare)
