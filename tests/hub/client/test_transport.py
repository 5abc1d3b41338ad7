"""The client against a server that misbehaves as networks and proxies do."""

import hashlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest
import trio
import trustme
from structlog.testing import capture_logs

from hub.client import Client, HubError
from hub.client.evidence import Evidence
from hub.client.sessions import Tokens
from hub.remote.desk import RemoteDesk
from tests.hubs import refused

DROP = None
OK = 200, {}, b'{"data": 1}'


class Scripted(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        """Stay quiet."""

    def answer(self):
        self.server.seen.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["content-length"] or 0)))
        )
        if (reply := self.server.replies.pop(0)) is DROP:
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("hub.client.transport._RETRY_PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as running:
        running.seen, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.005]).start()
        yield running
        running.shutdown()


@pytest.fixture
def client(server):
    with Client(server.url, "a-token") as client:
        yield client


def keys_seen_by(server):
    return [json.loads(body)["idempotencyKey"] for _, _, body in server.seen]


def test_a_write_keeps_its_key_across_a_retry_and_the_next_gets_another(server, client):
    server.replies = [DROP, OK, OK]
    assert [client.post("/v1/things"), client.post("/v1/things")] == [1, 1]
    first, retry, second = keys_seen_by(server)
    assert first == retry != second


def test_a_write_that_is_never_answered_names_its_key(server, client):
    server.replies = [DROP] * 3
    with refused("HUB_UNREACHABLE", "may have arrived") as caught:
        client.post("/v1/things")
    assert keys_seen_by(server) == [caught.value.details["idempotencyKey"]] * 3


@pytest.mark.parametrize(("status", "attempts"), [(502, 3), (503, 3), (504, 1), (500, 1), (524, 1)])
def test_a_write_that_a_proxy_lost_names_its_key(server, client, status, attempts):
    server.replies = [(status, {}, b"<html>")] * 3
    with refused("HUB_UNREACHABLE", f"HTTP {status}.*may have arrived") as caught:
        client.post("/v1/things")
    assert keys_seen_by(server) == [caught.value.details["idempotencyKey"]] * attempts


@pytest.mark.parametrize(
    "body", [b"<html>", b'{"error": {"code": "RATE_LIMITED", "message": "", "details": {}}}']
)
def test_a_write_that_is_turned_away_names_its_key_only_if_an_earlier_attempt_was_lost(server, client, body):
    server.replies = [(429, {}, body), DROP, (429, {}, body)]
    for attempt_lost in (False, True):
        with pytest.raises(HubError) as caught:
            client.post("/v1/things")
        assert caught.value.details == ({"idempotencyKey": keys_seen_by(server)[-1]} if attempt_lost else {})


def test_the_hubs_own_502_is_not_repeated(server, client):
    error = {"code": "SOURCE_UNREACHABLE", "message": "It is down.", "details": {}}
    server.replies = [(502, {}, json.dumps({"error": error}).encode())]
    with refused("SOURCE_UNREACHABLE"):
        client.post("/v1/things")


async def test_a_worker_outlasts_a_proxy_that_refuses_it_and_says_why_once(server, monkeypatch):
    monkeypatch.setattr("hub.remote.desk._RETRY_SECONDS", 0)
    server.replies = [*[(413, {}, b"<html>")] * 2, OK]
    async with httpx2.AsyncClient(base_url=server.url, trust_env=False) as http:
        with capture_logs() as logged:
            await RemoteDesk(http).intent(SimpleNamespace(fence=1))
    assert (["raise its limit" in line["cause"] for line in logged], server.replies) == ([True], [])


def test_a_hub_that_is_not_running_is_named(server, client):
    server.shutdown()
    server.server_close()
    for request in (client.get, client.post, client.download):
        with refused("HUB_UNREACHABLE", f"{server.url}.*refused.*hub serve"):
            request("/v1/things")


def test_a_redirect_is_not_followed(server, client):
    server.replies = [(307, {"location": f"{server.url}/elsewhere"}, b"")]
    with refused("HUB_UNREACHABLE", "redirect"):
        client.get("/v1/things")
    assert len(server.seen) == 1


@pytest.mark.parametrize("reply", [(413, {}, b"<html>"), (200, {}, b"[]"), (500, {}, b'{"error": "no"}')])
def test_a_reply_that_is_not_a_hubs_is_named(server, client, reply):
    server.replies = [reply]
    with refused("HUB_UNREACHABLE", f"HTTP {reply[0]}"):
        client.get("/v1/things")


def test_an_unchanged_list_comes_from_the_cache_as_a_fresh_value(server, client):
    server.replies = [(200, {"etag": '"a"'}, b'{"data": [1]}'), *[(304, {"etag": '"a"'}, b"")] * 2]
    for _ in range(3):
        listed = client.get("/v1/things")
        assert listed == [1]
        listed.clear()
    assert [headers["if-none-match"] for _, headers, _ in server.seen] == [None, '"a"', '"a"']


def test_ids_and_queries_stay_text(server, client):
    server.replies = [OK]
    client.scope = "a&b"
    client.get("/v1/things/{}/part", "x/y?z#{} é", on=True, absent=None)
    assert server.seen[0][0] == "/v1/things/x%2Fy%3Fz%23%7B%7D%20%C3%A9/part?scope=a%26b&on=true"


def test_transfers_report_their_progress(server, client):
    content, steps = bytes(600_000), []
    server.replies = [OK, (200, {"x-content-sha256": hashlib.sha256(content).hexdigest()}, content)]
    client.upload("/v1/things", content=content, progress=lambda *step: steps.append(step))
    assert (
        server.seen[0][2]
        == client.download("/v1/things", progress=lambda *step: steps.append(step))
        == content
    )
    assert steps == [(262_144, 600_000), (524_288, 600_000), (600_000, 600_000)] * 2


def test_a_download_must_match_the_header_and_the_digest_held(server, client):
    headers = {"x-content-sha256": hashlib.sha256(b"true").hexdigest()}
    server.replies = [(200, headers, b"fake"), (200, {}, b"true"), (200, headers, b"true")]
    for held in (None, None, "0" * 64):
        with refused("SOURCE_HASH_MISMATCH"):
            Evidence(client).content("evd_1", held)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://hub.example.com", "https://"),
        ("http://127.0.0.1.example.com", "https://"),
        ("http://192.0.2.1:8420", "https://"),
        ("127.0.0.1:8420", "must look like"),
        ("http://127.0.0.1:port", "Port"),
        ("https://me:secret@hub.example.com", "user name"),
        ("https://hub.example.com/a b", "spaces"),
    ],
)
def test_an_unsafe_or_malformed_address_is_refused_before_any_connection(url, cause):
    with refused("INVALID_PAYLOAD", cause):
        Client(url, "a-token")


def test_over_tls_the_hubs_certificate_must_be_trusted(tmp_path, server, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.replies, url = [OK], server.url.replace("http:", "https:")
    with Client(url, "a-token") as client, refused("HUB_UNREACHABLE", "certificate.*SSL_CERT_FILE"):
        client.get("/v1/things")

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Client(url, "a-token") as client:
        assert client.get("/v1/things") == 1


@pytest.mark.parametrize("settings", [{"max_body_bytes": 1000}])
async def test_a_body_past_the_hubs_limit_gets_the_hubs_refusal(hub):
    with Client(hub.url, hub.admin.token) as client:
        with refused("BODY_TOO_LARGE"):
            await trio.to_thread.run_sync(Tokens(client).create, "x" * 40_000_000)
        assert await trio.to_thread.run_sync(Tokens(client).list) == []
