"""Providers' secrets: written once, sealed, and opened only for a live lease."""

from store.database import Reader, Transaction, cached
from store.identity.callers import Caller
from store.vault import Vault


def keep(tx: Transaction, caller: Caller, vault: Vault, credential_id: str, secret: str) -> None:
    sealed = vault.seal(secret, credential_id)
    tx.insert("credentials", id=credential_id, sealed=sealed, set_by=caller.id, set_at=tx.now)


@cached("credentials")
def secret(db: Reader, vault: Vault, credential_id: str) -> str:
    return vault.unseal(db.value("SELECT sealed FROM credentials WHERE id = ?", credential_id), credential_id)
