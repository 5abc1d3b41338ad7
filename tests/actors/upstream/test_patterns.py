import json

from hypothesis import given, settings
from hypothesis import strategies as st

from actors.upstream import patterns
from actors.upstream.masking import MASK
from store.errors import Code, HubError
from store.outcomes import Answered, Lost, Question

KEYS = (r"key-\d+",)

texts = st.lists(st.sampled_from(["key-1", " ", '"', "\\", ":", "[", "}", "é", "\n"])).map("".join)
values = st.recursive(texts | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner))


def masked(result, wanted=KEYS):
    return patterns.mask(Answered(result.encode()), wanted).result.decode()


def by_hand(value):
    if isinstance(value, dict):
        return {key: by_hand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [by_hand(item) for item in value]
    return value.replace("key-1", MASK) if isinstance(value, str) else value


@settings(derandomize=True, max_examples=50, database=None, deadline=None)
@given(values, st.sampled_from([None, 1]))
def test_string_values_are_masked_and_every_other_byte_stays(value, indent):
    before, after = (
        json.dumps({"a": each}, indent=indent, ensure_ascii=False) for each in (value, by_hand(value))
    )
    assert masked(before) == after


def test_neither_depth_nor_a_repeated_key_nor_an_escape_hides_a_match():
    deep = '{"a":' + "[" * 2000 + '"key-1"' + "]" * 2000 + "}"
    assert masked(deep) == deep.replace("key-1", MASK)
    assert masked('{"a" : "\\u006bey-1", "a": 1.10}') == f'{{"a" : "{MASK}", "a": 1.10}}'


def test_binary_content_stays_but_only_in_a_content_block():
    block = {"type": "image", "data": "key-1", "text": "key-2"}
    result = json.loads(masked(json.dumps({"content": [block], "structuredContent": block})))
    assert result == {
        "content": [block | {"text": MASK}],
        "structuredContent": block | {"data": MASK, "text": MASK},
    }


def test_past_the_budget_a_string_with_a_match_is_masked_whole(monkeypatch):
    monkeypatch.setattr(patterns, "_BUDGET_SECONDS", -1)
    assert json.loads(masked('{"a": "my key-1 and key-2", "b": "clean"}')) == {"a": MASK, "b": "clean"}


def test_the_messages_of_errors_questions_and_progress_are_masked():
    lost = patterns.mask(Lost(HubError(Code.RUNTIME_FAILED, "No key-1.", rpcCode=1)), KEYS)
    assert (type(lost), lost.error.message, lost.error.details) == (Lost, f"No {MASK}.", {"rpcCode": 1})
    asked = patterns.mask(Question({"k": {"message": "Use key-1?"}}), KEYS)
    assert asked == Question({"k": {"message": f"Use {MASK}?"}})
    for message, shown in [("At key-1", f"At {MASK}"), ("x" * 1001, MASK)]:
        assert patterns.mask_progress({"progress": 1, "message": message}, KEYS) == {
            "progress": 1,
            "message": shown,
        }
