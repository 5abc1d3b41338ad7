"""The HTTP transport of `scripted.py`."""

import json
import os
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        """Stay quiet."""

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def reply(self, status, body=""):
        self.start(status, "application/json", ("Content-Length", len(body.encode())))
        self.wfile.write(body.encode())

    def start(self, status, kind, framing):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header(*framing)
        if self.session:
            self.send_header("Mcp-Session-Id", self.session)
        if 300 <= status < 400:
            self.send_header("Location", "/elsewhere")
        self.end_headers()

    def emit(self, text):
        if not self.streaming:
            self.start(200, "text/event-stream", ("Transfer-Encoding", "chunked"))
            self.streaming = True
        event = f"event: message\r\ndata: {text}\r\n\r\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))

    def parse_request(self):
        parsed = super().parse_request()
        if parsed:
            self.headers = {name.lower(): value for name, value in self.headers.items()}
            self.credential, self.session = (
                self.headers.get("authorization"),
                self.headers.get("mcp-session-id"),
            )
            self.streaming = False
        return parsed

    def do_GET(self):
        self.reply(405)

    def do_DELETE(self):
        (self.server.mcp.folder / "sessions" / self.session).unlink(missing_ok=True)
        self.reply(200)

    def do_POST(self):
        mcp = self.server.mcp
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if refusal := self.refusal(mcp, message):
            return self.reply(*refusal)
        try:
            response = mcp.handle(message, self)
        except self.server.status_error as error:
            return self.reply(error.args[0], f"failed holding {self.credential}")
        if response is None:
            return self.reply(202)
        if not (self.streaming or mcp.options.sse):
            return self.reply(200, response)
        self.emit(response)
        return self.wfile.write(b"0\r\n\r\n")

    def refusal(self, mcp, message):
        if mcp.options.bearer and self.credential != f"Bearer {mcp.options.bearer}":
            return 401, "unauthorized"
        if not mcp.options.stateful:
            return None
        if message.get("method") == "initialize":
            self.session = os.urandom(8).hex()
            (mcp.folder / "sessions" / self.session).touch()
        if not self.session:
            return 400, "missing session"
        return None if (mcp.folder / "sessions" / self.session).exists() else (404, "unknown session")


class Listener(ThreadingTCPServer):
    request_queue_size = 512
    allow_reuse_address = daemon_threads = True


def serve_http(mcp, status_error):
    """Serve until stdin closes, so that the server never outlives its test."""
    listener = Listener(("127.0.0.1", mcp.options.http), Handler)
    listener.mcp, listener.status_error = mcp, status_error
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    print(listener.server_address[1], flush=True)
    sys.stdin.read()
    os._exit(0)
