import json

import pytest

from actors.upstream import messages


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        (r"a\ud83d", "a\ufffd"),
        (r"\ude00a", "\ufffda"),
        (r"\uD83D\ud83d\ude00", "\ufffd😀"),
        (r"\ud83d\ude00", "😀"),
        (r"\\ud83d", r"\ud83d"),
    ],
)
def test_half_a_character_is_replaced_and_nothing_else_is(sent, kept):
    message = messages.parse(b'{"jsonrpc":"2.0","id":1,"result":{"text":"%b"}}' % sent.encode())
    assert json.loads(bytes(message.result)) == {"text": kept}
