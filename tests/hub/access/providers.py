from tests.hub.access import ADMINS, EVERYONE, FOREIGNER, MEMBER_SESSIONS, MEMBERS, READERS, SESSIONS, Row

NO_CREDENTIAL = ("STATE_CONFLICT", "INVALID_PAYLOAD")
HANDLER = {"event": "beforeDispatch", "language": "shell", "source": "exit 0"}

ROWS = [
    Row("GET /v1/providers", READERS | FOREIGNER),
    Row("GET /v1/providers/{id}", READERS, "provider"),
    Row("POST /v1/providers", MEMBERS, fields={"name": "up", "profile": "up"}),
    Row("POST /v1/providers/{id}/refresh", MEMBERS, "provider"),
    Row("GET /v1/credentials", SESSIONS | FOREIGNER),
    Row("POST /v1/providers/{id}/credential", ADMINS, "keyed provider", {"credential": "another-secret"}),
    Row("POST /v1/providers/{id}/credential/remove", ADMINS, "keyed provider"),
    Row("POST /v1/providers/{id}/credential/login", ADMINS, "keyed provider", then=NO_CREDENTIAL),
    Row("POST /v1/credentials/logins", MEMBER_SESSIONS, fields={"profile": "up"}, then=("INVALID_PROFILE",)),
    Row("GET /v1/credentials/logins/{id}", frozenset(), "provider"),  # only its starter sees a login
    Row("POST /v1/signing-key/rotate", ADMINS),
    Row("GET /.well-known/jwks.json", EVERYONE, scoped=False),
    Row("GET /v1/hooks", READERS | FOREIGNER),
    Row(
        "POST /v1/hooks",
        MEMBERS | FOREIGNER,
        fields=HANDLER | {"name": "guard", "tools": ["up.*"]},
        then=("SANDBOX_UNAVAILABLE",),
    ),
    Row(
        "POST /v1/hooks/test",
        MEMBERS | FOREIGNER,
        fields=HANDLER | {"subject": {}},
        then=("INVALID_PAYLOAD",),
    ),
]
