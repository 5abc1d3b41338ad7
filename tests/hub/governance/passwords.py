"""Real argon2 at its lowest cost, for tests that sign in often."""

from functools import cache

from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST

from store.identity import people
from tests import hubs


def make_cheap(monkeypatch):
    monkeypatch.setattr(people, "_hasher", PasswordHasher.from_parameters(CHEAPEST))
    monkeypatch.setattr(hubs, "password_hash", cache(hubs.password_hash.__wrapped__))
