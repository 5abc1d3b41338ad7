"""Signing in, tokens, people and scopes."""

from urllib.parse import urlencode

from bench.doors import Fields
from bench.props import CALLBACK, PASSWORD, Props, at, name

_LONG_SERVING = {"username": "person-0"}  # who made a twentieth of the store's calls


def _orphan(p: Props) -> Fields:
    """A request in a scope that has no administrator left."""
    admin, member, scope = p.person(), p.person(), {"scope": name()}
    p.approved("/scopes", {"name": scope["scope"], "administrator": admin["_name"]})
    asked = p.post("/roles/grant", {**admin, **scope, "username": member["_name"]})
    p.post("/users/{_name}/suspend", {"_name": admin["_name"]})
    return {"id": asked["approvalId"]}


REQUESTS = {
    **at(
        lambda p: {"username": p.person()["_name"], "password": PASSWORD},
        "POST /v1/login",
        "POST /console/do/sign-in",
        "hub login {username} < {password}",
        "hub reset-password {username} < {password}",
    ),
    **at(Props.invitation, "POST /v1/invitations/accept", "POST /console/do/join"),
    **at(Props.person, "POST /v1/renew", "POST /v1/logout", "POST /console/do/sign-out", "hub logout"),
    **at(
        lambda p: {**p.person(), "password": PASSWORD, "newPassword": name()},
        "POST /v1/password",
        "POST /console/do/change-password",
        "hub password change < {password} {newPassword}",
    ),
    **at(lambda _: {}, "POST /v1/login/device"),
    **at(Props.terminal, "POST /console/device"),
    **at(Props.allowed_terminal, "POST /v1/login/device/token"),
    **at(lambda _: {"redirect_uris": [CALLBACK]}, "POST /oauth/register"),
    **at(Props.consent, "POST /console/authorize?{_query}"),
    **at(Props.grant, "POST /oauth/token"),
    **at(lambda p: {"_body": urlencode(p.oauth_token()).encode()}, "POST /oauth/revoke"),
    **at(
        lambda _: {"name": name()},
        "POST /v1/tokens",
        "POST /console/do/create-token",
        "hub token create {name}",
    ),
    **at(
        lambda p: {"id": p.post("/tokens", {"name": name()})["id"]},
        "POST /v1/tokens/{id}/revoke",
        "POST /console/do/revoke-token",
        "hub token revoke {id}",
    ),
    **at(
        lambda _: {"username": name()}, "POST /v1/users", "POST /console/do/invite", "hub user add {username}"
    ),
    **at(
        lambda p: p.done("POST /v1/users/{username}/resume", _LONG_SERVING),
        "POST /v1/users/{username}/suspend",
        "POST /console/do/suspend",
        "hub user suspend {username}",
    ),
    **at(
        lambda p: p.done("POST /v1/users/{username}/suspend", _LONG_SERVING),
        "POST /v1/users/{username}/resume",
        "POST /console/do/resume",
        "hub user resume {username}",
    ),
    **at(
        lambda p: {"username": p.person()["_name"], "role": "guest"},
        "POST /v1/roles/grant",
        "POST /console/do/grant-role",
        "hub role grant {username} {role}",
    ),
    **at(
        lambda p: {"username": p.person()["_name"]},
        "POST /v1/roles/revoke",
        "POST /console/do/revoke-role",
        "hub role revoke {username}",
    ),
    **at(
        lambda _: {"name": name()},
        "POST /v1/scopes",
        "POST /console/do/create-scope",
        "hub scope create {name}",
        f"hub tenant add {{name}} < {PASSWORD}",
    ),
    **at(
        lambda p: {"policy": (rule := {"maskPatterns": [name()]}), "_file": p.json_file(rule)},
        "POST /v1/policy",
        "POST /console/do/change-policy",
        "hub scope policy @{_file}",
    ),
    **at(_orphan, "hub override {id} --yes"),
}
