"""The data folder: where things lie in it, and how a file gets there durably."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import frozen

from store.errors import Code, HubError


@frozen
class DataFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "hub.db"

    @property
    def blobs(self) -> Path:
        return self.path / "blobs"

    @property
    def profiles(self) -> Path:
        return self.path / "profiles"

    @property
    def runners(self) -> Path:
        return self.path / "runners"

    @property
    def vault_key(self) -> Path:
        return self.path / "vault.key"

    @property
    def settings(self) -> Path:
        return self.path / "hub.toml"

    def create(self) -> None:
        """Make the folder if need be, private to its user."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)
        for folder in (self.blobs, self.profiles):
            folder.mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other hub out. The lock ends with the process, however that ends."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = f"A hub is already running on {self.path}. Stop it, or choose another folder."
                raise HubError(Code.STATE_CONFLICT, message) from None
            yield
        finally:
            os.close(descriptor)


def write_durably(path: Path, data: bytes) -> None:
    """After a crash, `path` is as it was or holds all of `data`."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
