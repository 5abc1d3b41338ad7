from hub.api.routes import Route
from hub.operations import sessions, terminals

ROUTES = [
    Route("GET", "/v1/login", sessions.ways_in),
    Route("POST", "/v1/login", sessions.login),
    Route("POST", "/v1/login/device", terminals.start),
    Route("POST", "/v1/login/device/token", terminals.finish),
    Route("POST", "/v1/invitations/accept", sessions.accept_invitation),
    Route("POST", "/v1/renew", sessions.renew),
    Route("POST", "/v1/password", sessions.change_password),
    Route("POST", "/v1/logout", sessions.logout),
    Route("GET", "/v1/whoami", sessions.whoami),
    Route("POST", "/v1/tokens", sessions.create_token),
    Route("GET", "/v1/tokens", sessions.list_tokens),
    Route("POST", "/v1/tokens/{id}/revoke", sessions.revoke_token),
]
