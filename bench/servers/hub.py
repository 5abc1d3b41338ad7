"""A real hub, set up only through its command line and its HTTP interface."""

import json
import secrets
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import tomlkit

from bench.load import Load
from bench.servers.echo import ARGUMENTS, ECHOED_NUMBER, mcp_calls, mcp_headers
from bench.stage import Server, Stage, free_port

CHECKOUT = Path(__file__).parents[2]


@attrs.frozen
class Hub:
    _stage: Stage
    server: Server
    data: Path
    admin_token: str

    def api(self, method: str, path: str, body: Any = None) -> Any:
        """The `data` of a request made as the administrator."""
        headers = {"Authorization": f"Bearer {self.admin_token}"}
        return self._stage.request(method, f"{self.server.url}/v1{path}", body, headers).json()["data"]

    def approve(self, approval_id: str) -> None:
        approval = self.api("GET", f"/approvals/{approval_id}")
        binding = {key: approval[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
        self.api("POST", f"/approvals/{approval_id}/decision", {"approve": True, "binding": binding})

    def add_provider(self, name: str, url: str, scope: str = "main", **request: Any) -> None:
        profile = tomlkit.dumps({"url": url, "scopes": [scope]})
        (self.data / "profiles" / f"{name}.toml").write_text(profile, encoding="utf-8")
        proposal = self.api("POST", "/providers", {"name": name, "profile": name, "scope": scope} | request)
        self.approve(proposal["approvalId"])

    def agent_headers(self, scope: str = "main") -> dict[str, str]:
        token = self.api("POST", "/tokens", {"name": f"bench-{secrets.token_hex(4)}", "scope": scope})[
            "token"
        ]
        return mcp_headers(token)

    def hand_overs(self, tool: str, scope: str = "main") -> Load:
        body = json.dumps({"title": "Bench", "tool": tool, "input": ARGUMENTS, "idempotencyKey": "key-<n>"})
        return Load(
            f"{self.server.url}/v1/tasks", self.agent_headers(scope), body, expected='"deduplicated":%s*false'
        )

    def mcp_calls(self, tool: str) -> Load:
        return mcp_calls(f"{self.server.url}/mcp", tool, self.agent_headers())

    def v1_calls(self, tool: str) -> Load:
        body = json.dumps({"arguments": ARGUMENTS, "idempotencyKey": "key-<n>"})
        url = f"{self.server.url}/v1/tools/{tool}/call"
        return Load(url, self.agent_headers(), body, number=ECHOED_NUMBER, expected='"evidenceId":%s*"')


def start_hub(stage: Stage, settings: Mapping[str, str] | None = None) -> Hub:
    """A hub on an empty folder. `settings` are HUB_* variables."""
    data, password = stage.scratch("data"), secrets.token_urlsafe()
    server = serve(stage, data, {"HUB_ADMIN_PASSWORD": password, **(settings or {})})
    login = stage.request("POST", f"{server.url}/v1/login", {"username": "admin", "password": password})
    return Hub(stage, server, data, login.json()["data"]["token"])


def serve(stage: Stage, data: Path, settings: Mapping[str, str]) -> Server:
    """This checkout's hub on a folder, new or used."""
    port = free_port()
    command = [sys.executable, "-m", "hub", "serve", "--data", str(data), "--bind", f"127.0.0.1:{port}"]
    return stage.start("hub", command, port, {"PYTHONPATH": str(CHECKOUT), **settings})
