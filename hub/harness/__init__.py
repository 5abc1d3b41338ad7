"""Skills, agents, commands and instructions between harnesses' folders and the registry.

Synchronous, with no server, database or network. A refusal is a `HubError`. Import from the modules, so that
a command loads only what it uses. `items` has the records: `Kind`, `File`, `Item`, `Revision`, `Problem`.

Import, on a client::

    batch = scan.scan(folder, harness=None)
    batch.problems      # name each to the user; they are already left out of the request
    batch.plan()        # JSON for --dry-run
    batch.request()     # the body of POST /v1/harness/import

Import, on the server (in a thread: it hashes and parses)::

    batch = recognise.receive(body["harness"], body["files"], scope=scope_name)
    for item in batch.items:    # kind, name, manifest, files, warnings
        item.draft              # a hook or provider: keep it out of the change set
        item.digest             # the store's SHA for it, if `files` keep their order
    batch.warnings

Export, on either side::

    revision = Revision(asset_id, number, Item(kind, name, manifest, files))
    export.export(revision, target, allow_loss=False).to_json()   # {files, warnings, provenance}

Only kinds that are `installable` export; the others raise NO_HARNESS_PROJECTION. A bundle's manifest lists
its `items` by kind, name and digest, and those are what to install.

Install, on a client. It takes stored revisions (`Revision.to_json` and `from_json` carry them, with SHAs
checked) and exports them itself, because where a copy goes depends on the folder and the other targets::

    targets = adapters.detect(folder, user=False)
    lockfile.read_lock(folder)      # {asset id: Installed}; fetch `revision` for one that is `pinned`
    report = install.install(folder, revisions, targets, remove=disabled_ids, user=False, pin=None)
    install.uninstall(folder, asset_ids)
    install.check(folder)           # drift, as a list of Problem

With `user=True` the folder is the home folder. `report.clashes` names what was left alone. `sync` chooses
what to fetch and install for a command, and `connect` points a harness at the hub's MCP endpoint.
"""
