import base64
import json
from urllib.parse import quote, quote_plus

from hypothesis import given, settings
from hypothesis import strategies as st

from actors.upstream.masking import MASK, mask
from store.errors import Code, HubError
from store.outcomes import Answered, Lost, Question

SPELLINGS = [
    json.dumps,
    lambda text: json.dumps(text, ensure_ascii=False),
    lambda text: json.dumps(text).replace("/", "\\/"),
    lambda text: '"\\u' + text.encode("utf-16-be").hex(" ", 2).upper().replace(" ", "\\u") + '"',
]
spellings = st.sampled_from(SPELLINGS)


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.text('abn1/"\\\n+é😀', min_size=8, max_size=14), spellings, spellings)
def test_a_secret_is_masked_in_any_spelling_also_in_json_within_a_string(secret, outer, inner):
    plain, nested = outer(f"<{secret}>"), outer(inner(f"<{secret}>"))
    masked = mask(Answered(f'{{{plain}: {plain}, "nested": {nested}, "n": 1.10}}'.encode()), [secret])
    assert masked.sanitized
    assert masked.result.endswith(b', "n": 1.10}')
    value = json.loads(masked.result)
    assert value[f"<{MASK}>"] == f"<{MASK}>"
    assert MASK in value["nested"]


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(
    st.text("ab1/+= ?>é", min_size=8, max_size=14),
    st.text("user:", max_size=5),
    st.sampled_from([quote, quote_plus, lambda data: quote(data, safe="")])
    | st.sampled_from([base64.b64encode, base64.urlsafe_b64encode]).map(
        lambda to: lambda data: to(data).decode()
    ),
    spellings,
)
def test_a_secret_is_masked_within_a_url_or_base64(secret, neighbour, encode, spelling):
    said = spelling(encode(f"{neighbour}{secret}{neighbour}".encode()))
    left = json.loads(mask(Answered(f'{{"said": {said}}}'.encode()), [secret]).result)["said"]
    assert MASK in left
    assert len(left.replace(MASK, "")) <= 2 * len(encode(neighbour.encode())) + 6


def test_a_result_without_the_secret_keeps_its_bytes():
    answer = Answered(b'{"a" : "short \\u00e9 \\never-a-secret"}')
    assert mask(answer, ["short", None, "never-a-secret"]) == answer


def test_a_secret_inside_a_number_leaves_valid_json():
    masked = mask(Answered(b'{"pin": -9123456789.5}'), ["12345678"])
    assert json.loads(masked.result) == {"pin": f"-9{MASK}9.5"}


def test_a_secret_that_contains_another_is_masked_whole():
    masked = mask(Answered(b'{"a":"password-and-more"}'), ["password", "password-and-more"])
    assert json.loads(masked.result) == {"a": MASK}


def test_errors_and_questions_are_masked():
    lost = mask(
        Lost(HubError(Code.RUNTIME_FAILED, "no: hunter2hunter2", seen=["hunter2hunter2"])), ["hunter2hunter2"]
    )
    assert (type(lost), lost.error.message, lost.error.details) == (Lost, f"no: {MASK}", {"seen": [MASK]})
    question = mask(Question({"k": {"message": "is hunter2hunter2 yours?"}}), ["hunter2hunter2"])
    assert question == Question({"k": {"message": f"is {MASK} yours?"}})
