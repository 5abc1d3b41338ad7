import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store import jsontext
from tests.hubs import refused

quick = settings(max_examples=100, derandomize=True, deadline=None)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**40), 10**40)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=10,
)
numerals = st.builds(
    "{}{}{}".format,
    st.integers(-(10**25), 10**25) | st.integers(-2, 2),
    st.sampled_from(["", ".0", ".50", ".5", ".000000000000000000000000000001"]),
    st.sampled_from(["", "e0", "E1", "e-1", "e400"]),
)


@quick
@given(values)
def test_a_digest_ignores_key_order_spacing_and_escapes(value):
    respelled = json.dumps(value, sort_keys=True, indent=1, ensure_ascii=True)

    assert jsontext.decode(respelled) == value
    assert jsontext.digest(jsontext.decode(respelled)) == jsontext.digest(value)


@quick
@given(numerals, numerals)
def test_numbers_keep_their_value_and_share_a_digest_only_if_equal(one, other):
    assert Decimal(jsontext.encode(jsontext.decode(one)).decode()) == Decimal(one)
    same_digest = jsontext.digest(jsontext.decode(one)) == jsontext.digest(jsontext.decode(other))
    assert same_digest == (Decimal(one) == Decimal(other))


@pytest.mark.parametrize("zeros", [29, 30, 31, 400, 1000])
def test_a_round_number_has_one_short_canonical_form(zeros):
    written = f"-25{'0' * zeros}"
    spellings = (written, f"{written}.0", f"{written}e0", f"-2.5e{zeros + 1}")
    [form] = {jsontext.canonical(jsontext.Raw(spelling)) for spelling in spellings}
    assert Decimal(form.decode()) == Decimal(written)
    assert len(form) < 40
    assert jsontext.decode(jsontext.canonical([f'\\" {written} '])) == [f'\\" {written} ']


def test_nesting_is_allowed_exactly_to_the_limit():
    assert jsontext.decode('{"a":' * 7 + '["[[[[[[[[[["]' + "}" * 7, max_depth=8)
    with refused("INVALID_PAYLOAD", "deeper than 8"):
        jsontext.decode('{"a":' * 8 + "[]" + "}" * 8, max_depth=8)


@quick
@given(values, values)
def test_only_a_large_object_at_the_path_stays_text(beside, within):
    bulk = {"within": within, "filling": "x" * jsontext.BULK_BYTES}
    whole = {"params": {"arguments": bulk, "beside": beside}, "arguments": bulk}

    decoded = jsontext.decode_around(json.dumps(whole, indent=1).encode(), ("params", "arguments"))

    assert jsontext.member(decoded, "params", "arguments", "within") == within
    assert jsontext.digest(decoded) == jsontext.digest(whole)
    assert isinstance(decoded["params"].pop("arguments"), jsontext.Raw)
    assert decoded == {"params": {"beside": beside}, "arguments": bulk}


def test_a_large_list_that_is_asked_for_stays_text():
    text = jsontext.Raw(
        jsontext.encode({"list": [1] * jsontext.BULK_BYTES, "text": "x" * jsontext.BULK_BYTES})
    )
    assert isinstance(jsontext.member(text, "list"), jsontext.Raw)
    assert jsontext.member(text, "text") == "x" * jsontext.BULK_BYTES
