import json
import time

import pytest

from hub.harness.running import programs
from store.jsontext import sha256
from tests.hub.harness.folders import write

INSTALLED = {
    "@maker/cli/package.json": json.dumps(
        {"dependencies": {"core": "1"}, "optionalDependencies": {"absent": "1"}}
    ),
    "@maker/cli/bin/cli.js": "require('core')",
    "@maker/cli/lib/more.js": "",
    "core/package.json": json.dumps({"dependencies": {"deep": "1", "@maker/cli": "1"}}),
    "core/index.js": "",
    "core/node_modules/deep/package.json": "not JSON",
    "core/node_modules/deep/index.js": "",
}


def test_a_script_is_pinned_with_the_packages_that_it_depends_on_and_no_others(tmp_path):
    modules = write(tmp_path / "node_modules", INSTALLED)
    executable = str(modules / "@maker/cli/bin/cli.js")

    def pin():
        return programs.digest(executable), programs.stamp(watched)

    time.sleep(0.02)  # a file system's clock may tick no faster
    watched = programs.watched(executable)
    before = pin()
    write(modules, {"other/package.json": "{}", "deep/package.json": "{}"})
    assert pin() == before
    for path in (
        "@maker/cli/lib/more.js",
        "core/index.js",
        "core/node_modules/deep/index.js",
        "core/added.js",
        "core/node_modules/undeclared/index.js",
        "absent/package.json",
    ):
        write(modules, {path: "changed"})
        assert not set(pin()) & set(before), path
        watched = programs.watched(executable)
        before = pin()


@pytest.mark.parametrize(
    "manifest",
    ['\ufeff{"dependencies": {"core": "1"}}', '{"dependencies": [], "peerDependencies": {"core": "1"}}'],
)
def test_a_manifest_that_npm_accepts_has_its_packages_pinned_with_their_names(tmp_path, manifest):
    modules = write(
        tmp_path / "node_modules", INSTALLED | {"@maker/cli/package.json": manifest, "core/a/a.js": ""}
    )
    executable = str(modules / "@maker/cli/bin/cli.js")
    watched = programs.watched(executable)
    digest, stamp = programs.digest(executable), programs.stamp(watched)
    (modules / "core/a").rename(modules / "core/b")
    assert programs.digest(executable) != digest
    assert programs.stamp(watched) != stamp


def test_a_program_of_one_file_has_that_files_digest(tmp_path):
    write(tmp_path, {"package.json": "{}", "cli": "whole"})
    assert programs.digest(str(tmp_path / "cli")) == sha256(b"whole")


def test_a_python_script_is_pinned_with_its_virtual_environment(tmp_path):
    write(tmp_path, {"pyvenv.cfg": "", "bin/cli": "import core", "lib/core.py": ""})
    executable = str(tmp_path / "bin/cli")
    before = programs.digest(executable)
    write(tmp_path, {"lib/__pycache__/core.pyc": "cached"})
    assert programs.digest(executable) == before
    for path in ("lib/core.py", "lib/node_modules/bundled.js"):
        write(tmp_path, {path: "changed"})
        assert programs.digest(executable) != before, path
        before = programs.digest(executable)
