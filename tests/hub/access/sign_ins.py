from tests.hub.access import EVERYONE, Row

ROWS = [
    Row("GET /.well-known/oauth-protected-resource", EVERYONE, scoped=False),
    Row("GET /.well-known/oauth-protected-resource/mcp", EVERYONE, scoped=False),
    Row("GET /.well-known/oauth-authorization-server", EVERYONE, scoped=False),
    Row("POST /oauth/register", EVERYONE, then=("invalid_client_metadata",), scoped=False),
    Row("POST /oauth/token", EVERYONE, then=("unsupported_grant_type",), scoped=False),
    Row("POST /oauth/revoke", EVERYONE, then=("invalid_client",), scoped=False),
    Row("GET /v1/login", EVERYONE, scoped=False),
    Row("POST /v1/login/device", EVERYONE, scoped=False),
    Row(
        "POST /v1/login/device/token",
        EVERYONE,
        fields={"deviceCode": "wrong"},
        then=("UNAUTHENTICATED",),
        scoped=False,
    ),
]
