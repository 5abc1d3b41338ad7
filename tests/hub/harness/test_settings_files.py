import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.harness.formats.settings_files import read, rewrite
from hub.harness.items import File
from tests.hubs import refused

texts = st.sampled_from(["a", "b", "// c", '/* "d', "e\\", "é,]"])
values = st.recursive(
    texts | st.integers(2, 9),
    lambda inner: (
        st.dictionaries(texts, inner, max_size=3) | st.lists(texts, unique=True, max_size=3).map(sorted)
    ),
    max_leaves=8,
)
tables = st.dictionaries(texts, values, max_size=3)


def edited(path, text, wanted):
    return rewrite(File(path, text.encode()), wanted).data.decode()


def appended(old, wanted):
    """`wanted`, with the members of each list in the order that an edit leaves them in."""
    if isinstance(old, dict) and isinstance(wanted, dict):
        return {key: appended(old.get(key), value) for key, value in wanted.items()}
    if isinstance(old, list) and isinstance(wanted, list):
        return sorted(wanted, key=lambda one: one not in old)
    return wanted


@settings(derandomize=True, max_examples=200, deadline=None)
@given(tables, tables, st.sampled_from([None, 2, "\t"]))
def test_any_json_edit_gives_the_wanted_content_and_keeps_the_outer_comments(old, wanted, indent):
    text = "// head\n{ // first\n" + json.dumps(old, indent=indent)[1:-1] + "/* last */} // tail"
    wanted = appended(old, wanted)
    result = edited("a.json", text, wanted)
    assert read(File("a.json", result.encode())) == wanted
    assert all(comment in result for comment in ("// head", "// first", "/* last */", "// tail"))


def test_json_keeps_its_comments_spelling_and_indentation():
    text = '{\n    "n": 1.50, // why\n    "list": [\n        "old", // mine\n        "b",\n    ],\n}\n'
    assert edited("a.jsonc", text, {"n": 1.5, "list": ["b", "c"], "new": {"k": True}}) == (
        '{\n    "n": 1.50, // why\n    "list": [ // mine\n        "b",\n        "c"\n    ],\n'
        '    "new": {\n        "k": true\n    }\n}\n'
    )


@pytest.mark.parametrize(("path", "text"), [("a.json", '{\n  "a": "x"\n}\n'), ("a.toml", 'a = "x" # why\n')])
def test_a_bom_and_crlf_stay(path, text):
    wanted = {"a": "x", "b": {"c.d": ["e"]}}
    saved = edited(path, "\ufeff" + text.replace("\n", "\r\n"), wanted)
    assert saved == "\ufeff" + edited(path, text, wanted).replace("\n", "\r\n")


def test_a_key_that_is_there_twice_is_refused_if_it_must_change():
    with refused("INVALID_PAYLOAD", "twice"):
        edited("a.json", '{"a": [1, 2], "a": {"b": 2}}', {"a": {"b": 3}})


def test_a_mistake_after_comments_is_named_at_its_own_place():
    data = '{ // café\n "a": [1,], /* b */ "c": ? }'.encode()
    with refused("INVALID_PAYLOAD", f"byte {data.index(b'?')}"):
        read(File("settings.json", data))
