"""Roles and token kinds as presets of actions. A request may do what both of its presets allow."""

from collections.abc import Mapping
from enum import StrEnum


class Action(StrEnum):
    READ = "tasks.read"
    CALL = "tools.call"
    RUN = "tasks.run"
    PROPOSE = "assets.propose"
    CONFIRM = "calls.confirm"
    MANAGE_OWN = "self.manage"  # one's own tokens, password and credentials
    DECIDE = "approvals.decide"
    MANAGE = "scope.manage"


class Role(StrEnum):
    GUEST = "guest"
    MEMBER = "member"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "Role") -> bool:
        return ROLE_ACTIONS[self] >= ROLE_ACTIONS[other]


class TokenKind(StrEnum):
    SESSION = "session"
    AGENT = "agent"
    WORKER = "worker"
    RUN = "run"


_GUEST = frozenset({Action.READ, Action.CALL, Action.CONFIRM, Action.MANAGE_OWN})

ROLE_ACTIONS: Mapping[Role, frozenset[Action]] = {
    Role.GUEST: _GUEST,
    Role.MEMBER: _GUEST | {Action.RUN, Action.PROPOSE},
    Role.ADMINISTRATOR: frozenset(Action),
}

TOKEN_ACTIONS: Mapping[TokenKind, frozenset[Action]] = {
    TokenKind.SESSION: frozenset(Action),
    TokenKind.AGENT: frozenset({Action.READ, Action.CALL, Action.RUN, Action.PROPOSE}),
    TokenKind.RUN: frozenset({Action.CALL}),
    TokenKind.WORKER: frozenset(),  # a worker acts in no scope; providers name the workers that may serve them
}
