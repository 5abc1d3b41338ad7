"""A real OpenID Connect provider on loopback: the package oidc-provider-mock, in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def identity_provider():
    """Gives its address. `PUT /users/SUB` sets a person's claims, and it takes any client and secret."""
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", __file__], stdout=subprocess.PIPE, env={"PYTHONSAFEPATH": "1"}
    ) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


def _serve():
    import oidc_provider_mock
    from authlib.oauth2 import OAuth2Request
    from joserfc.jwk import import_key
    from werkzeug.serving import make_server

    # Its last release for Python 3.11 uses names that Authlib has since changed.
    grant = oidc_provider_mock._app.OpenIDCode
    if hasattr(grant, "get_jwt_config"):
        grant.resolve_client_private_key = lambda self, _: import_key(self.get_jwt_config(None)["key"])
        grant.get_client_claims = lambda self, client: {
            "iss": self.get_jwt_config(None)["iss"],
            "aud": client.id,
        }
    OAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
    OAuth2Request.data = property(lambda request: request.payload.data)
    server = make_server("127.0.0.1", 0, oidc_provider_mock.app(require_nonce=True), threaded=True)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve()
