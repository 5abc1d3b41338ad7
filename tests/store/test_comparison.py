import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store import profiles
from store.providers import naming
from store.providers.comparison import MAX_ADDED, Change, compare, worst
from tests.hubs import refused


def taking(schema):
    return {"name": "t", "inputSchema": {"type": "object", **schema}}


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ({"properties": {"a": {"description": "x"}}}, {"properties": {"a": {"title": "y"}}}, "reworded"),
        ({"$defs": {"a": {"anyOf": [{"title": "x"}]}}}, {"$defs": {"a": {"anyOf": [{}]}}}, "reworded"),
        ({"required": ["a", "b"]}, {"required": ["b", "a"]}, "reworded"),
        ({"properties": {}}, {"properties": {"description": {}}}, "changed"),
        ({"default": {"title": "x"}}, {"default": {"title": "y"}}, "changed"),
        ({"const": 1}, {"const": True}, "changed"),
        ({"maximum": 1}, {"maximum": 1.0}, None),
    ],
)
def test_only_prose_in_a_schemas_own_keywords_is_harmless(before, after, change):
    assert compare([taking(before)], [taking(after)]).get("t") == change


def test_a_twin_cannot_hide_a_change():
    pinned, changed = taking({}), taking({"required": ["a"]})
    for listed in ([pinned, changed], [changed, pinned | {"title": "x"}]):
        assert compare([pinned], listed) == {"t": Change.CHANGED}


def test_new_names_are_bounded():
    found = compare([], [{"name": f"{number}{'x' * 500}"} for number in range(2 * MAX_ADDED)])
    assert (len(found), max(map(len, found))) == (MAX_ADDED, 200)


def test_the_graver_of_two_listings_counts():
    one, other = {"a": Change.CHANGED, "b": Change.REWORDED}, {"a": Change.REWORDED}
    assert worst(one, other) == worst(other, one) == one


@settings(derandomize=True, max_examples=50)
@given(st.text(min_size=1), st.text(min_size=1, max_size=200))
def test_a_public_name_is_short_and_plain(prefix, tool):
    name = naming.public_name(prefix, tool)
    assert len(name) <= naming.MAX_LENGTH
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789._")


@pytest.mark.parametrize(
    "lines",
    [
        'oauth_client_id = "c"',
        'oauth_issuer = "https://login.example.com"',
        'oauth_client_id = "c"\noauth_issuer = "http://login.example.com"',
        'oauth_client_id = "c"\noauth_token_url = "https://me:pw@login.example.com"',
    ],
)
def test_a_profile_names_one_private_authorization_server(lines):
    with refused("INVALID_PROFILE", "oauth_"):
        profiles.parse("p", f'url = "https://example.com"\n{lines}'.encode())
