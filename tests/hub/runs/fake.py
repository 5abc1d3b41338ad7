"""Runs without a real harness: a runner, a model that keeps what it is sent, and skills written in Python."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from store.jsontext import sha256
from store.runs.runners import Runner, Runners
from tests.hub.registry.uploads import publish, skill
from tests.hubs import new_key

KEY = "sk-the-model-key"


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append((self.path, self.headers["x-api-key"]))
        self.send_response(401 if b'"refuse"]' in body else 200)
        self.end_headers()
        self.wfile.write(f"You sent {self.headers['x-api-key']}".encode())

    def log_message(self, *_):
        pass


@contextmanager
def open_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def install_harness(place):
    executable = place / "fake-harness"
    source = Path(__file__).with_name("harness.py").read_text()
    executable.write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{source}")
    executable.chmod(0o755)
    return executable


def add_runner(folder, model, name="default", **settings):
    executable, key_file = install_harness(folder.path.parent), folder.path.parent / "model.key"
    key_file.write_text(f"{KEY}\r\n")
    pinned = {"version": "1.2.3", "sha256": sha256(executable.read_bytes()), "key_file": str(key_file)}
    runner = Runner("claude-code", str(executable), model="fake", model_url=model.url, **pinned | settings)
    Runners(folder).write(name, runner)
    return executable


def skill_files(name, script, **skillpack):
    body = f"# The body of this skill is what the stand-in harness runs\n{script}"
    return {f"{name}/SKILL.md": skill(name, body), f"{name}/skillpack.json": json.dumps(skillpack)}


async def publish_skill(hub, name, script, **skillpack):
    return (await publish(hub, skill_files(name, script, **skillpack)))[name]


async def start(api, name, **request):
    return (
        await api.post("/v1/tasks", title="A run", skill=name, **{"idempotencyKey": new_key()} | request)
    )["taskId"]


async def run(api, name, **request):
    return await api.ended(await start(api, name, **request))


async def outputs_of(api, task):
    assert task["phase"] == "delivered", task["error"]
    return {
        made["name"]: (await api.request("GET", f"/v1/materials/{made['id']}/content")).text
        for made in task["result"]["structuredContent"]["artifacts"]
    }


@contextmanager
def worker_process(hub, token, folder):
    command = [sys.executable, "-m", "hub", "worker", "--data", folder.path]
    with subprocess.Popen(command, env=os.environ | {"HUB_URL": hub.url, "HUB_TOKEN": token}) as process:
        try:
            yield process
        finally:
            process.kill()
