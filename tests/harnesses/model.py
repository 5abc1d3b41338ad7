"""A scripted model that streams the four wire formats which the harnesses speak.

Run as `python model.py FOLDER [PORT]`. It prints its port, then answers each request that offers tools with the next
turn in FOLDER/script.json, and with plain text once there is none. Requests go to FOLDER/requests.jsonl.
"""

import itertools
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ANSWER = "The script is over."
PAUSE = "pause"  # in a script, before a turn


def anthropic(call):
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"type": "message", "role": "assistant", "model": "fake", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message | {"id": f"msg_{call['id'] if call else 'end'}"}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


def responses(call):
    if call:
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item |= {"arguments": json.dumps(call["arguments"])}
        item |= {"namespace": call["namespace"]} if call["namespace"] else {}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.created", "response": {"id": "resp"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "resp", "usage": usage}}


def chat_completions(call):
    delta = {"content": ANSWER}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        delta = {"tool_calls": [{"index": 0, "id": call["id"], "type": "function", "function": function}]}
    chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "fake"}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]}
    yield "[DONE]"


def gemini(call):
    part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": ANSWER}
    yield {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]
    }


WIRE_FORMATS = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1/chat/completions": chat_completions,
    ":streamGenerateContent": gemini,
}


def offered_tools(request):
    """(namespace, name) of each tool in a request of any of the formats."""
    for tool in request.get("tools") or ():
        for inner in tool.get("tools") or tool.get("functionDeclarations") or [tool.get("function", tool)]:
            yield tool["name"] if "tools" in tool else "", inner.get("name", "")


def address(turn, tools):
    """A script names a tool by the end of its name, since each harness adds its own prefix.

    One that is not offered is called all the same, by the name that its provider's other tools suggest.
    """
    wanted = re.sub(r"\W", "_", turn["tool"])
    matches = [tool for tool in tools if re.sub(r"\W", "_", tool[1]).endswith(wanted)]
    provider, dot, own = turn["tool"].partition(".")
    if dot and not matches:
        found = ((space, re.match(rf"(.*_)?{provider}[._]", name)) for space, name in tools)
        matches = [(space, prefix[0] + own) for space, prefix in found if prefix]
    namespace, name = min(matches, key=lambda tool: len(tool[1]), default=("", turn["tool"]))
    return {"namespace": namespace, "name": name, "arguments": turn["arguments"]}


class Model(ThreadingHTTPServer):
    def __init__(self, folder, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.folder, self.lock, self.ids = folder, threading.Lock(), itertools.count(1)

    def pause_if_told(self, script):
        """Hold the harness until the test has done its part and taken the file away."""
        turns = json.loads(script.read_text())
        if turns[:1] != [PAUSE]:
            return
        script.write_text(json.dumps(turns[1:]))
        (paused := self.folder / "paused").touch()
        while paused.exists():
            time.sleep(0.005)

    def next_call(self, request):
        script, tools = self.folder / "script.json", list(offered_tools(request))
        with self.lock:
            with (self.folder / "requests.jsonl").open("a") as log:
                print(json.dumps(request), file=log)
            if tools:
                self.pause_if_told(script)
            turns = json.loads(script.read_text())
            if not (turns and tools):
                return None
            script.write_text(json.dumps(turns[1:]))
            return address(turns[0], tools) | {"id": f"call_{next(self.ids)}"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        stream = next((stream for end, stream in WIRE_FORMATS.items() if path.endswith(end)), None)
        if stream is None:
            self.send_error(404)
            return
        call = self.server.next_call(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(
                f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            )

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with Model(Path(sys.argv[1]), *map(int, sys.argv[2:])) as model:
        print(model.server_port, flush=True)
        model.serve_forever()
