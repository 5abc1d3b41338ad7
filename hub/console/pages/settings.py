"""Settings: people, scopes, policy, tokens, credentials and the audit."""

from hub.console.pages import form, shown
from hub.operations import audit, credentials, people, sessions

PAGES = [
    shown("/settings", "settings/people.html"),
    *(
        shown(f"/settings/{name}", f"settings/{name}.html")
        for name in ("scopes", "policy", "tokens", "credentials", "audit", "account")
    ),
    form("invite", people.invite, shows="shown_once.html"),
    form("grant-role", people.grant_role),
    form("revoke-role", people.revoke_role),
    form("suspend", people.suspend),
    form("resume", people.resume),
    form("create-scope", people.create_scope),
    form("change-policy", people.change_policy),
    form("create-token", sessions.create_token, shows="shown_once.html"),
    form("revoke-token", sessions.revoke_token),
    form("change-password", sessions.change_password, shows="settings/password_changed.html"),
    form("set-credential", credentials.set_credential),
    form("remove-credential", credentials.remove_credential),
    form("open-call", audit.open_call, shows="settings/opened_call.html"),
]
