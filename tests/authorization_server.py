"""An OAuth authorization server on loopback, made of Authlib's own grants. It rotates refresh tokens."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import rfc6749, rfc7636, rfc8628
from werkzeug.serving import WSGIRequestHandler, make_server

CLIENT_SECRET = "client secret:with+odd/characters"


class Client(rfc6749.ClientMixin):
    def __init__(self, client_id, secret=None):
        self.client_id, self.secret = client_id, secret

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_client_secret(self, secret):
        return secret == self.secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method == ("client_secret_basic" if self.secret else "none")

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.endswith("/console/connect/callback")

    def check_grant_type(self, grant_type):
        return (grant_type == "client_credentials") == bool(self.secret)


class Authority:
    """`issued` has every token, `forms` every token request. `hold` is called before a token's reply leaves."""

    def __init__(self):
        self.clients = {"service": Client("service", CLIENT_SECRET), "public": Client("public")}
        self.issued, self.forms = [], []
        self.refreshable, self.devices, self.decisions = {}, {}, {}
        self.metadata, self.codes = {}, {}
        self.redirect = self.slow_down = False
        self.hold = lambda: None
        self.url = None

    def profile(self, client_id):
        return {"oauth_client_id": client_id, "oauth_issuer": self.url, "oauth_scope": "tools"}

    def sign_in(self, user_code, user="someone", approved=True):
        self.decisions[user_code] = user, approved

    def count(self, grant_type):
        return sum(form["grant_type"] == grant_type for form in self.forms)

    def save(self, token, request):
        self.issued.append(token | {"user": request.user})
        if "refresh_token" in token:
            self.refreshable[token["refresh_token"]] = SimpleNamespace(
                value=token["refresh_token"], user=request.user, check_client=bool, get_scope=lambda: "tools"
            )


def _grants(authority):
    class Refresh(rfc6749.RefreshTokenGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = ("none",)
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, refresh_token):
            return authority.refreshable.get(refresh_token)

        def authenticate_user(self, refresh_token):
            return refresh_token.user

        def revoke_old_credential(self, refresh_token):
            del authority.refreshable[refresh_token.value]

    class Device(rfc8628.DeviceCodeGrant):
        def query_device_credential(self, device_code):
            return authority.devices.get(device_code)

        def query_user_grant(self, user_code):
            return authority.decisions.get(user_code)

        def should_slow_down(self, credential):
            return authority.slow_down

    return rfc6749.ClientCredentialsGrant, Refresh, Device


def _code_grant(authority):
    class Code(rfc6749.AuthorizationCodeGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = ("none",)

        def save_authorization_code(self, code, request):
            asked = dict(request.payload.data)
            authority.codes[code] = SimpleNamespace(
                **asked, get_redirect_uri=lambda: asked["redirect_uri"], get_scope=lambda: "tools"
            )

        def query_authorization_code(self, code, client):
            return authority.codes.get(code)

        def authenticate_user(self, authorization_code):
            return authorization_code.user

        def delete_authorization_code(self, authorization_code):
            del authority.codes[self.request.form["code"]]

    return Code


def _app(authority):
    class DeviceEndpoint(rfc8628.DeviceAuthorizationEndpoint):
        INTERVAL = 0

        def get_verification_uri(self):
            return f"{authority.url}/activate"

        def save_device_credential(self, client_id, scope, data):
            credential = rfc8628.DeviceCredentialDict(data, client_id=client_id, scope=scope)
            authority.devices[data["device_code"]] = credential

    app = flask.Flask(__name__)
    app.config["OAUTH2_REFRESH_TOKEN_GENERATOR"] = True
    app.config["OAUTH2_TOKEN_EXPIRES_IN"] = {"client_credentials": 3600}
    server = AuthorizationServer(app, authority.clients.get, authority.save)
    for grant in _grants(authority):
        server.register_grant(grant)
    server.register_grant(_code_grant(authority), [rfc7636.CodeChallenge()])
    server.register_endpoint(DeviceEndpoint)

    @app.post("/authorize")
    def authorize():
        user = flask.request.form["user"]
        return server.create_authorization_response(
            grant_user=user, grant=server.get_consent_grant(end_user=user)
        )

    @app.get("/.well-known/oauth-authorization-server")
    def metadata():
        return {
            "issuer": authority.url,
            "authorization_endpoint": f"{authority.url}/authorize",
            "token_endpoint": f"{authority.url}/token",
            "device_authorization_endpoint": f"{authority.url}/device",
        } | authority.metadata

    @app.post("/token")
    def token():
        authority.forms.append(flask.request.form.to_dict())
        if authority.redirect:
            return flask.redirect("/token", 307)
        response = server.create_token_response()
        authority.hold()
        return response

    @app.post("/device")
    def device():
        return server.create_endpoint_response(DeviceEndpoint.ENDPOINT_NAME)

    return app


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        """Stay quiet."""


@contextmanager
def authorization_server():
    authority = Authority()
    server = make_server("127.0.0.1", 0, _app(authority), threaded=True, request_handler=_Quiet)
    authority.url = f"http://127.0.0.1:{server.server_port}"
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield authority
    finally:
        server.shutdown()
        thread.join()
