"""Where a secret is kept: one slot for a shared credential, one for each person for a personal one."""

from typing import NamedTuple

from attrs import field, frozen

from store import audit
from store.assets import records
from store.credentials.rule import CredentialRule
from store.database import Reader, Transaction, cached
from store.identity.callers import Caller
from store.identity.scopes import EVERYONE
from store.providers import pinned
from store.providers.pinned import Provider
from store.vault import Vault


class Slot(NamedTuple):
    credential_id: str
    holder_id: str

    @property
    def label(self) -> str:
        return f"{self.credential_id}/{self.holder_id}"


@frozen
class Stored:
    secret: str = field(repr=False)
    sealed: bytes = field(repr=False)  # differs after every write, so it also serves as a version
    set_by: str
    lapsed: bool


def slot_of(credential_id: str, rule: CredentialRule, caller_id: str) -> Slot:
    return Slot(credential_id, caller_id if rule.personal else EVERYONE)


@cached("credentials")
def read(db: Reader, vault: Vault, slot: Slot) -> Stored | None:
    row = db.row("SELECT sealed, set_by, lapsed FROM credentials WHERE id = ? AND holder_id = ?", *slot)
    return None if row is None else Stored(vault.unseal(row[0], slot.label), row[0], row[1], bool(row[2]))


def is_unused(db: Reader, provider_id: str, slot: Slot) -> bool:
    """Whether it is empty, and no call would use what is put into it."""
    approved_id = records.asset(db, provider_id).revision_id
    if approved_id and pinned.provider(db, approved_id).credential_id == slot.credential_id:
        return False
    return not db.value("SELECT 1 FROM credentials WHERE id = ? AND holder_id = ?", *slot)


def fill(tx: Transaction, caller: Caller, vault: Vault, provider_id: str, slot: Slot, secret: str) -> None:
    tx.run(
        "INSERT OR REPLACE INTO credentials (id, holder_id, provider_id, sealed, set_by, set_at) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        *slot,
        provider_id,
        vault.seal(secret, slot.label),
        caller.id,
        tx.now,
    )
    _audit(tx, caller, "credential.set", provider_id, slot)


def empty(tx: Transaction, caller: Caller, provider_id: str, slot: Slot) -> None:
    if tx.run("DELETE FROM credentials WHERE id = ? AND holder_id = ?", *slot):
        _audit(tx, caller, "credential.remove", provider_id, slot)


def renew(tx: Transaction, vault: Vault, slot: Slot, old: Stored, secret: str) -> None:
    """Store a refreshed login, unless a person has replaced or removed the old one meanwhile."""
    tx.run(
        "UPDATE credentials SET sealed = ? WHERE id = ? AND holder_id = ? AND sealed = ?",
        vault.seal(secret, slot.label),
        *slot,
        old.sealed,
    )


def lapse(tx: Transaction, slot: Slot, old: Stored) -> None:
    provider_id = tx.value(
        "SELECT provider_id FROM credentials WHERE id = ? AND holder_id = ? AND sealed = ?", *slot, old.sealed
    )
    if provider_id:
        tx.run("UPDATE credentials SET lapsed = 1 WHERE id = ? AND holder_id = ?", *slot)
        _audit(tx, None, "credential.lapse", provider_id, slot)


def revisions_in_play(db: Reader, provider_id: str) -> list[Provider]:
    """The approved revision, and the one that waits for a decision."""
    revision_ids = db.values(
        "SELECT r.id FROM revisions r JOIN assets a ON a.id = asset_id "
        "WHERE asset_id = ? AND (r.state = 'draft' OR r.id = a.revision_id) ORDER BY number",
        provider_id,
    )
    return [pinned.provider(db, revision_id) for revision_id in revision_ids]


def prune(tx: Transaction, provider_id: str) -> None:
    """Delete the secrets that no revision can use any more."""
    wanted = {revision.credential_id for revision in revisions_in_play(tx, provider_id)}
    for credential_id in (
        set(tx.values("SELECT id FROM credentials WHERE provider_id = ?", provider_id)) - wanted
    ):
        tx.run("DELETE FROM credentials WHERE id = ?", credential_id)


def _audit(tx: Transaction, actor: Caller | None, action: str, provider_id: str, slot: Slot) -> None:
    asset = records.asset(tx, provider_id)
    facts = {"credentialId": slot.credential_id, "holderId": slot.holder_id or None}
    audit.record(tx, actor, asset.scope_id, action, asset.name, None, **facts)
