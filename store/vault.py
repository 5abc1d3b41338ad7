"""Encryption of secrets at rest, under a key that lives beside the database rather than in it."""

import hmac
import os
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from store.errors import Code, HubError
from store.folder import DataFolder, write_durably

_KEY_BYTES = 32
_NONCE_BYTES = 12


class Vault:
    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)
        self._fingerprint_key = hmac.digest(key, b"fingerprint", "sha256")

    @classmethod
    def open(cls, folder: DataFolder) -> Self:
        if not folder.vault_key.exists():
            write_durably(folder.vault_key, os.urandom(_KEY_BYTES))
        key = folder.vault_key.read_bytes()
        if len(key) != _KEY_BYTES:
            message = (
                f"{folder.vault_key} is damaged. Restore it, or delete it and set every credential again."
            )
            raise HubError(Code.STORE_UNAVAILABLE, message)
        return cls(key)

    def fingerprint(self, secret: str) -> str:
        """Tells two secrets apart. Without the vault key, nobody can try guesses against it."""
        return hmac.digest(self._fingerprint_key, secret.encode(), "sha256").hex()

    def seal(self, secret: str, label: str) -> bytes:
        """`label` names the record, so that a sealed secret copied into another record does not open."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, secret.encode(), label.encode())

    def unseal(self, sealed: bytes, label: str) -> str:
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode()).decode()
        except InvalidTag:
            message = "This credential was stored under another vault key. Set it again."
            raise HubError(Code.SOURCE_LOGIN_EXPIRED, message) from None
