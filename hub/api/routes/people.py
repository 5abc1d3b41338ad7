from hub.api.routes import Route
from hub.operations import audit, people

ROUTES = [
    Route("GET", "/v1/users", people.list_people),
    Route("POST", "/v1/users", people.invite),
    Route("POST", "/v1/users/{username}/suspend", people.suspend),
    Route("POST", "/v1/users/{username}/resume", people.resume),
    Route("POST", "/v1/roles/grant", people.grant_role),
    Route("POST", "/v1/roles/revoke", people.revoke_role),
    Route("GET", "/v1/scopes", people.list_scopes),
    Route("POST", "/v1/scopes", people.create_scope),
    Route("GET", "/v1/policy", people.show_policy),
    Route("POST", "/v1/policy", people.change_policy),
    Route("GET", "/v1/audit", audit.read_audit),
    Route("POST", "/v1/audit/calls/{id}/open", audit.open_call),
]
