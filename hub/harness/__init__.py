"""Everything that depends on how a coding harness keeps its files and is started.

Each part imports only from the rows below its own:

| Part | Job |
|---|---|
| `installing`, `running` | Write exported files into a person's folder, or into a run's sandbox. |
| `importing`, `exporting`, `connecting` | Files to items; an item to one harness's files; the hub into its config. |
| `formats` | Read and write frontmatter, configs, marked blocks and the lock file. |
| `adapters` | The facts about each harness, in the records of `adapter`, `connection` and `headless`. |
| `items`, `paths`, `folder` | Files, items and revisions; which paths are allowed; changing a folder safely. |

All but `running` is synchronous and needs no server, database or network, so a client and the hub run the same
code. A refusal is a `HubError`. Import from the modules, so that a command loads only what it uses.
"""
