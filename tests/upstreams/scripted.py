"""A scriptable MCP server on the standard library alone. Tests drive it through `tests.upstreams.Upstream`.

    python scripted.py FOLDER [--http PORT] [OPTION ...]      (see --help)

FOLDER holds its state, so that a test can watch and steer any number of its processes:

    effects      a line for each write that ran      requests     a line for each message received
    gates/NAME   releases the calls that wait on it  tools.json   replaces the list of tools
    fail         while it exists, a start fails

| Tool | Kind | Does |
|---|---|---|
| echo {text} | read | answers with the text |
| mirror {...} | read | answers with its arguments as `structuredContent` |
| raw {result} | read | answers with that text, as it is, in place of a result |
| big {size} | read | answers with so many letters |
| credential | read | answers with the credential it was given, and logs it |
| whoami | read | `structuredContent`: pid, session, environment, headers |
| progress {steps} | read | reports progress, then answers "done" |
| slow_read {gate} | read | waits for the gate |
| probe {method} | read | asks the client (ping, roots/list...) and answers with its reply |
| write {value} | write | records an effect, and answers "wrote VALUE" |
| slow_write {value, gate} | write | records an effect, then waits for the gate |
| destroy {value} | destructive | records an effect |
| ask {message} | write | asks for a `name`; on accept records it and answers "hello NAME", else the action |
| fail {how, code} | write | records an effect, then: crash, garbage, hang, tool_error, rpc_error, status |
| announce | read | sends notifications/tools/list_changed |

A tool that only `tools.json` names behaves as `mirror`.
"""

import argparse
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

MODERN = "2026-07-28"
READ = {"readOnlyHint": True}
WRITE = {"readOnlyHint": False, "destructiveHint": False}


def tool(name, annotations, required=(), **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {
        "name": name,
        "description": f"The {name} tool.",
        "inputSchema": schema,
        "annotations": annotations,
    }


TOOLS = [
    tool("echo", READ, ["text"], text="string"),
    tool("mirror", READ),
    tool("raw", READ, ["result"], result="string"),
    tool("big", READ, ["size"], size="integer"),
    tool("credential", READ),
    tool("whoami", READ),
    tool("progress", READ, steps="integer"),
    tool("slow_read", READ, gate="string"),
    tool("probe", READ, ["method"], method="string"),
    tool("write", WRITE, value="string"),
    tool("slow_write", WRITE, value="string", gate="string"),
    tool("destroy", {"readOnlyHint": False, "destructiveHint": True}, value="string"),
    tool("ask", WRITE, message="string", gate="string"),
    tool("fail", WRITE, ["how"], how="string", code="integer"),
    tool("announce", READ),
]


class RpcError(Exception):
    pass


class StatusError(Exception):
    pass


def text(words, **members):
    return {"content": [{"type": "text", "text": words}], **members}


def rpc(**members):
    return json.dumps({"jsonrpc": "2.0", **members})


class Server:
    """What a transport hands its messages to. `peer` has emit(text), credential, session and headers."""

    def __init__(self, options):
        self.options, self.folder = options, Path(options.folder)
        self.ids = itertools.count(1)
        self.replies = {}

    def record(self, name, value):
        with (self.folder / name).open("ab", buffering=0) as file:
            file.write(json.dumps(value).encode() + b"\n")

    def handle(self, message, peer):
        """The text of the response, if the message calls for one."""
        method, params = message.get("method"), message.get("params", {})
        self.record("requests", {"method": method, "id": message.get("id"), "name": params.get("name")})
        if method is None:
            self.replies[message["id"]].put(message)
        if method is None or "id" not in message:
            return None
        try:
            result = self.serve(method, params, peer)
        except RpcError as error:
            return rpc(id=message["id"], error={"code": error.args[0], "message": error.args[1]})
        if isinstance(result, dict):
            result = json.dumps({"resultType": "complete"} | result if self.options.modern else result)
        return f'{{"jsonrpc":"2.0","id":{json.dumps(message["id"])},"result":{result}}}'

    def serve(self, method, params, peer):
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
        version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
        if self.options.modern and version != MODERN:
            raise RpcError(-32602, f"This server speaks only {MODERN}")
        if method == "server/discover" and self.options.modern:
            return about | {"supportedVersions": [MODERN]}
        if method == "initialize":
            return about | {"protocolVersion": self.options.version}
        if method == "ping":
            return {}
        if method == "tools/list":
            start, tools = int(params.get("cursor", 0)), self.tools()
            end = start + self.options.page_size
            return {"tools": tools[start:end]} | ({"nextCursor": str(end)} if end < len(tools) else {})
        if method != "tools/call":
            raise RpcError(-32601, "Method not found")
        if all(tool["name"] != params["name"] for tool in self.tools()):
            raise RpcError(-32602, f"Unknown tool: {params['name']}")
        call = Call(self, params, peer)
        return getattr(call, f"do_{params['name']}", call.do_mirror)(**params.get("arguments", {}))

    def tools(self):
        listed = self.folder / "tools.json"
        return json.loads(listed.read_text()) if listed.exists() else TOOLS


class Call:
    def __init__(self, server, params, peer):
        self.server, self.params, self.peer = server, params, peer

    def request(self, method, params):
        request_id = f"s{next(self.server.ids)}"
        reply = self.server.replies[request_id] = queue.SimpleQueue()
        self.peer.emit(rpc(id=request_id, method=method, params=params))
        return reply.get()

    def do_echo(self, **arguments):
        return text(arguments["text"])

    def do_mirror(self, /, **arguments):
        return text("mirrored", structuredContent=arguments)

    def do_raw(self, result):
        return result

    def do_big(self, size):
        return text("x" * size)

    def do_credential(self):
        print(f"signed in with {self.peer.credential}", file=sys.stderr, flush=True)
        return text(f"credential: {self.peer.credential}")

    def do_whoami(self):
        facts = {
            "pid": os.getpid(),
            "process": PROCESS,
            "environment": dict(os.environ),
            "cwd": str(Path.cwd()),
        }
        return text(
            "me", structuredContent=facts | {"session": self.peer.session, "headers": self.peer.headers}
        )

    def do_progress(self, steps=2):
        if (token := self.params.get("_meta", {}).get("progressToken")) is not None:
            for step in range(1, steps + 1):
                progress = {"progressToken": token, "progress": step, "total": steps}
                self.peer.emit(rpc(method="notifications/progress", params=progress))
        return text("done")

    def do_slow_read(self, gate="gate"):
        while not (self.server.folder / "gates" / gate).exists():
            time.sleep(0.005)
        return text("released")

    def do_probe(self, method):
        if not self.server.options.modern:
            return text("probed", structuredContent=self.request(method, {}))
        if "inputResponses" not in self.params:
            return {"resultType": "input_required", "inputRequests": {"probe": {"method": method}}}
        return text("probed", structuredContent={"result": self.params["inputResponses"]["probe"]})

    def do_write(self, value="", **_):
        self.server.record("effects", value)
        return text(f"wrote {value}")

    do_destroy = do_write

    def do_slow_write(self, value="", gate="gate"):
        result = self.do_write(value)
        self.do_slow_read(gate)
        return result

    def do_ask(self, message="Your name?", gate=None, **keywords):
        schema = {
            "type": "object",
            "properties": {"name": {"type": "string"}},
            "required": ["name"],
            **keywords,
        }
        question = {"message": message, "requestedSchema": schema}
        if gate:
            self.do_slow_read(gate)
        if not self.server.options.modern:
            answer = self.request("elicitation/create", question)["result"]
        elif self.params.get("requestState") == "asked":
            answer = self.params["inputResponses"]["who"]
        else:
            wanted = {"who": {"method": "elicitation/create", "params": question}}
            return {"resultType": "input_required", "inputRequests": wanted, "requestState": "asked"}
        if answer["action"] != "accept":
            return text(answer["action"])
        self.do_write(answer["content"]["name"])
        return text(f"hello {answer['content']['name']}")

    def do_fail(self, how, code=None):
        self.do_write(how)
        if how == "crash":
            print(f"fatal: crashed holding {self.peer.credential}", file=sys.stderr, flush=True)
            os._exit(3)
        if how == "hang":
            threading.Event().wait()
        if how == "rpc_error":
            raise RpcError(code or -32603, f"failed holding {self.peer.credential}")
        if how == "status":
            raise StatusError(code or 500)
        return "<garbage>" if how == "garbage" else text("the tool failed", isError=True)

    def do_announce(self):
        self.peer.emit(rpc(method="notifications/tools/list_changed"))
        return text("announced")


class StdioPeer:
    credential, session, headers = os.environ.get("UPSTREAM_SECRET"), None, None
    lock = threading.Lock()

    def emit(self, line):
        with self.lock:
            print(line, flush=True)


def serve_stdio(server):
    options, peer = server.options, StdioPeer()

    def respond(message):
        if options.noisy:
            peer.emit('Starting up...\n{"level": "info", "id": 1}\n')
            sys.stderr.write("a line of the log\n" * 20_000)
        if response := server.handle(message, peer):
            peer.emit(response)

    if options.stubborn:
        subprocess.Popen(["sh", "-c", "trap '' TERM; while :; do sleep 1; done", options.folder])
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("method") == "server/discover" and options.on_probe != "answer":
            if options.on_probe == "exit":
                sys.exit("expected initialize")
        elif options.serial:
            respond(message)
        else:
            threading.Thread(target=respond, args=[message], daemon=True).start()
    if options.stubborn:
        threading.Event().wait()
    os._exit(0)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("--modern", action="store_true", help=f"speak only {MODERN}")
    parser.add_argument("--version", default="2025-11-25", help="the version to name in a handshake")
    parser.add_argument("--page-size", type=int, default=10_000)
    stdio = parser.add_argument_group("stdio; the credential is UPSTREAM_SECRET")
    stdio.add_argument("--noisy", action="store_true", help="print banners, and flood stderr")
    stdio.add_argument("--stubborn", action="store_true", help="outlive stdin, and leave a grandchild")
    stdio.add_argument("--serial", action="store_true", help="read nothing while a call runs")
    stdio.add_argument("--on-probe", choices=["answer", "ignore", "exit"], default="answer")
    http = parser.add_argument_group("HTTP; the port is printed")
    http.add_argument("--http", type=int, metavar="PORT")
    http.add_argument("--sse", action="store_true", help="always answer with an event stream")
    http.add_argument("--stateful", action="store_true", help="keep sessions")
    http.add_argument("--bearer", help="the only token to accept")
    server = Server(parser.parse_args())
    if (server.folder / "fail").exists():
        sys.exit(f"cannot start with {StdioPeer.credential}")
    if server.options.http is None:
        serve_stdio(server)
    else:
        from scripted_http import serve_http  # only now, since it is slow to import

        serve_http(server, StatusError)


PROCESS = os.urandom(8).hex()  # under a sandbox, different processes have the same pid

if __name__ == "__main__":
    main()
