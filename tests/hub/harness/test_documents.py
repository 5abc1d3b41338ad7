import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.harness.formats.documents import Document, read_markdown, to_toml
from hub.harness.formats.header import Flaw
from store.errors import HubError

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
keys = st.from_regex(r"k[a-z-]{0,6}", fullmatch=True)
values = st.text() | st.lists(st.text(), max_size=3)
yaml_soup = st.lists(
    st.sampled_from([*"ab:#-[]{}'\"|>&*!?,%@ \t\n\r", ": ", "\nk: ", "\n  ", "---", "é"])
).map("".join)


def read(header, body="Body\n"):
    return read_markdown(f"---\n{header}\n---\n{body}".encode())


def fields(document):
    return {key: field.value for key, field in document.fields.items()}


@pytest.mark.parametrize(
    "text",
    [
        "Use when: tests fail",
        "[a] [b]",
        "[beta] Does things",
        "*important* stuff",
        "@team reviews",
        "`code` first",
        '"Quoted" start',
        "{{args}}",
        "Ends with:",
        "[file]",
        "1.10",
        "no",
    ],
)
def test_a_value_is_read_whole_and_its_neighbours_are_kept(text):
    document = read(f"name: x\ndescription: {text}\ntools:\n  - Read\nmetadata:\n  a: b")
    assert document.text("description") == text
    assert (document.text("name"), document.get("tools"), document.get("metadata")) == (
        "x",
        ["Read"],
        {"a": "b"},
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("description: Use when: tests\n  fail badly", "Use when: tests fail badly"),
        ("description: first\nsecond line\nname: x", "first second line"),
        ("description: >-\n  one: two\n  three\nhint: [a] [b]", "one: two three"),
        ('description: "one\nname: two"', "one name: two"),
        ("description:no space", "no space"),
        ("description: See: this\nhttps://example.com", "See: this https://example.com"),
        ("description: Use when: x\n  # of tests > 3", "Use when: x # of tests > 3"),
    ],
)
def test_a_value_may_span_lines(header, expected):
    assert read(header).text("description") == expected


@pytest.mark.parametrize(
    "tools",
    [
        "Read, Bash(git add, git mv)",
        "Read Bash(git add, git mv)",
        '[Read, "Bash(git add, git mv)"]',
        "\n  - Read\n  - Bash(git add, git mv)",
        "\n\u00a0\u00a0- Read\n\u00a0\u00a0- Bash(git add, git mv)",
        "\n- Read\n- Bash(git add, git mv)",
        "\n\t- Read\n\t- Bash(git add, git mv)",
    ],
)
def test_every_spelling_of_a_tool_list_gives_the_same_list(tools):
    assert read(f"tools: {tools}").names("tools") == ["Read", "Bash(git add, git mv)"]


def test_a_colon_is_told_from_other_flaws():
    assert read("a: b: c").flaws == {Flaw.COLON}
    assert read("a: [b] [c]").flaws == {Flaw.BRACKETS}
    assert read("a: b: c\n  d").flaws == {Flaw.SYNTAX}


BOMB = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [*{a}, *{a}, *{a}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f"---\n{BOMB}---\n".encode(), "alias"),
        (b"---\na: " + b"[" * 99 + b"]" * 99 + b"\n---\n", "nested deeper"),
        (b"---\na: " + b"x" * 70_000 + b"\n---\n", "longer than"),
        (b"---\na: 1\na: 2\n---\n", "'a' twice"),
        (b"---\na: b: c\na: 2\n---\n", "'a' twice"),
        (b"---\na: 1\nBody\n", "never ends"),
        (b"---\n- a\n---\n", "key: value"),
        (b"---\na:\n   - b\n  c: d\n---\n", "under `a`"),
        ("---\na: é\n---\n".encode("cp1252"), r"not UTF-8 text \(line 2\)"),
        ("---\na: b\n---\n".encode("utf-16-le"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_header_is_refused_with_its_cause(data, cause):
    with pytest.raises(HubError, match=cause):
        read_markdown(data)


@seeded
@given(
    st.dictionaries(keys, values, max_size=4),
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
)
def test_what_is_written_is_read_back_by_us_and_by_a_strict_parser(header, body):
    data = Document({}, body).to_markdown(header)
    document = read_markdown(data)
    assert (fields(document), document.body, document.flaws) == (header, body, set())
    assert not header or yaml.safe_load(data.decode().split("---\n")[1]) == header


@seeded
@given(st.dictionaries(keys, values, min_size=1, max_size=4), st.booleans(), st.data())
def test_a_bom_and_line_ends_change_no_field(header, bom, data):
    lines = f"---\n{yaml.safe_dump(header, width=20)}---\n".splitlines()
    text = "\ufeff" * bom + "".join(line + data.draw(st.sampled_from(["\n", "\r\n"])) for line in lines)
    assert fields(read_markdown(text.encode())) == header


@settings(seeded, max_examples=600)
@given(yaml_soup)
def test_any_header_is_refused_or_mended_into_valid_yaml_with_the_same_meaning(soup):
    try:
        document = read(f"name: x\ndescription: {soup}")
    except HubError:
        return
    mended = read_markdown(document.to_markdown({}))
    assert (fields(mended), mended.body, mended.flaws) == (fields(document), document.body, set())


@seeded
@given(st.dictionaries(keys, st.text() | yaml_soup | st.text("'\n\\\"")))
def test_toml_is_read_back_exactly(table):
    assert tomllib.loads(to_toml(table).decode()) == table
