"""Small folders for tests, and the way from a folder to approved revisions."""

from hub.harness.importing.recognise import receive
from hub.harness.importing.scan import scan
from hub.harness.items import Revision


def write(folder, files):
    """Files that start with #! are made executable."""
    for name, content in files.items():
        path, data = folder / name, content.encode() if isinstance(content, str) else content
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
    return folder


def contents(folder):
    """Each file's bytes and whether it is executable, the lock file aside."""
    return {
        path.relative_to(folder).as_posix(): (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".hub-lock.json"
    }


def skill(name, extra="", body="Do it.\n"):
    return f"---\nname: {name}\ndescription: Helps\n{extra}---\n{body}"


def approved(folder, number=1):
    """What a server would hold after importing `folder`, as a client would receive it."""
    batch = scan(folder)
    assert not batch.problems
    request = batch.request()
    items = receive(request["harness"], request["files"]).items
    stored = [
        Revision(f"{item.kind.noun}:{item.name}", number, item) for item in items if item.kind.installable
    ]
    return [Revision.from_json(revision.to_json()) for revision in stored]
