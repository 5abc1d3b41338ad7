"""An install's changes, gathered asset by asset. Only what the hub wrote is ever replaced."""

from collections import defaultdict
from collections.abc import Mapping

from attrs import Factory, define, evolve

from hub.harness.folder import Folder
from hub.harness.formats.blocks import block_digest, hand_written, read_blocks, write_blocks
from hub.harness.formats.documents import decode_text
from hub.harness.formats.lockfile import Installed, Stamp
from hub.harness.installing.placement import Placement
from hub.harness.items import File, invalid
from hub.harness.paths import join
from store.errors import HubError

_EDITED = "was edited after it was installed. Import the edit, or force this to discard it."


@define
class Changes:
    folder: Folder
    force: bool
    files: dict[str, File | None] = Factory(dict)  # by resolved path
    blocks: defaultdict[str, dict[str, bytes | None]] = Factory(lambda: defaultdict(dict))
    touched: set[str] = Factory(set)  # the assets that anything changes for
    owners: dict[str, tuple[str, str]] = Factory(dict)  # resolved path -> asset id and name

    def note_owners(self, lock: Mapping[str, Installed]) -> None:
        for asset_id, installed in lock.items():
            for path in installed.files:
                try:
                    self.owners[self.folder.resolve(path)] = asset_id, installed.name
                except HubError:
                    continue  # reported if that asset is changed

    def replace(
        self, asset_id: str, past: list[Installed], wanted: Installed, placement: Placement
    ) -> Installed:
        """Move one asset from its `past` files to `placement`, wholly or (by raising) not at all."""
        files, stamps = self._files(asset_id, past, placement)
        blocks, digests = self._blocks(asset_id, past, placement)
        self.files |= files
        if files or blocks:
            self.touched.add(asset_id)
        for path, file in files.items():
            if file is None:
                self.owners.pop(path, None)
        self.owners |= {self.folder.resolve(path): (asset_id, wanted.name) for path in stamps}
        for path, text in blocks.items():
            self.blocks[path][asset_id] = text
        return evolve(wanted, files=stamps, blocks=digests)

    def result(self) -> dict[str, File | None]:
        merged = dict(self.files)
        for path, texts in self.blocks.items():
            before = self.folder.read(path) or File(path, b"")
            content = write_blocks(before.data, texts)
            merged[path] = evolve(before, data=content) if content else None
        return merged

    def _files(
        self, asset_id: str, past: list[Installed], placement: Placement
    ) -> tuple[dict[str, File | None], dict[str, Stamp]]:
        found = self._read_owned(past, placement)
        changes: dict[str, File | None] = dict.fromkeys(found)
        stamps: dict[str, Stamp] = {}
        for copy in placement.copies:
            # Reversed, so that the entry shows last and a harness never loads half a skill.
            wanted = {
                file.path: file for file in (evolve(own, path=self._locate(own.path)) for own in copy[::-1])
            }
            foreign = {
                real: self._read_foreign(asset_id, real, found) for real in wanted if real not in found
            }
            if foreign == wanted:
                continue  # the author's own original
            if taken := next((real for real, file in foreign.items() if file), None):
                raise invalid(f"{taken} was not written by the hub. Move it away, or leave this one out.")
            stamps |= {file.path: Stamp.of(file) for file in copy}
            changes |= wanted
        return {real: file for real, file in changes.items() if file != found.get(real)}, stamps

    def _locate(self, path: str) -> str:
        """The hub writes no links, so a file that is one is someone's own, and so is its target."""
        above, _, name = path.rpartition("/")
        if (real := self.folder.resolve(path)) != join(self.folder.resolve(above), name):
            raise invalid(f"{path} is a link, which the hub did not write. Move it away.")
        return real

    def _read_owned(self, past: list[Installed], placement: Placement) -> dict[str, File]:
        """The asset's files on disk. An edit is in the way, unless it has since become the approved text."""
        known: defaultdict[str, set[str]] = defaultdict(set)
        for installed in past:
            for path, stamp in installed.files.items():
                known[self._locate(path)].add(stamp.sha256)
        coming = {self._locate(file.path): file.data for copy in placement.copies for file in copy}
        found = {
            real: file for real in known if self.folder.is_file(real) and (file := self.folder.read(real))
        }
        for real, file in found.items():
            if not (self.force or file.sha256 in known[real] or file.data == coming.get(real)):
                raise invalid(f"{real} {_EDITED}")
        return found

    def _read_foreign(self, asset_id: str, real: str, owned: Mapping[str, File]) -> File | None:
        owner_id, owner = self.owners.get(real, (asset_id, ""))
        if owner_id != asset_id:
            raise invalid(f"{real} belongs to {owner}. Uninstall that, or leave this one out.")
        if real in self.files or self.folder.clears_way(real, owned):
            return None
        return self.folder.read(real)

    def _blocks(
        self, asset_id: str, past: list[Installed], placement: Placement
    ) -> tuple[dict[str, bytes | None], dict[str, str]]:
        wanted = {self.folder.resolve(path): text for path, text in placement.blocks.items()}
        known = {digest for installed in past for digest in installed.blocks.values()}
        changes: dict[str, bytes | None] = {}
        for real in {
            *wanted,
            *(self.folder.resolve(path) for installed in past for path in installed.blocks),
        }:
            content = file.data if (file := self.folder.read(real)) else b""
            try:
                present = read_blocks(content).get(asset_id)
                if present is None and real in wanted:
                    decode_text(content)  # a block is UTF-8, and would garble a file that is not
            except HubError as error:
                raise invalid(f"{real}: {error.message}") from None
            text = wanted.get(real)
            if present is None:
                if text is not None and _says(content, text):
                    del wanted[real]  # the author's own original
                elif text is not None:
                    changes[real] = text
            elif text is None or block_digest(text) != block_digest(present):
                if block_digest(present) not in known and not self.force:
                    raise invalid(f"The block in {real} {_EDITED}")
                changes[real] = text
        placed = placement.blocks.items()
        return changes, {
            path: block_digest(text) for path, text in placed if self.folder.resolve(path) in wanted
        }


def _says(content: bytes, text: bytes) -> bool:
    return block_digest(hand_written(content)) == block_digest(text)
