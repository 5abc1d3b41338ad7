"""A stand-in for Claude Code that shows a skill to the model, and then runs the skill's body as Python."""

import http.client
import json
import os
import sys
from pathlib import Path


def post(port, path, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", path, json.dumps(body), {"content-type": "application/json"} | headers)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


def rpc(method, **params):
    token = os.environ["HUB_AGENT_TOKEN"]
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.loads(
        post(8702, "/mcp", message, authorization=f"Bearer {token}", accept="application/json")[1]
    )


def call(tool, **arguments):
    return rpc("tools/call", name=tool, arguments=arguments)["result"]["content"][0]["text"]


def ask(text, path="/v1/messages"):
    return post(8701, path, {"messages": [text]}, **{"x-api-key": os.environ["ANTHROPIC_API_KEY"]})


def write(name, value):
    Path("outputs", name).write_text(value if isinstance(value, str) else json.dumps(value))


def main():
    if sys.argv[1] == "--version":
        print("1.2.3 (Fake)")
        return
    name = sys.argv[-1].split()[0].removeprefix("/")
    body = Path(".claude/skills", name, "SKILL.md").read_text().split("---\n")[2]
    given = json.loads(Path("input.json").read_text())
    ask("Hello" if given.get("forget") else body)
    exec(body, globals() | {"given": given})
    print(json.dumps({"type": "result", "result": "All went well."}))


if __name__ == "__main__":
    main()
