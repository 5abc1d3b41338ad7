from hypothesis import given, settings
from hypothesis import strategies as st

from store.hooks.mappings import HostCommandPolicy

POLICY = HostCommandPolicy(commands=("uptime", "cat *"), methods=("exec",))
words = st.text("abc/.-= ", min_size=1)


@settings(derandomize=True, max_examples=50)
@given(words, st.sampled_from(";&|<>$`\\\n\r\t'\"(){}*?[]~!#\0"), words)
def test_a_star_stands_for_plain_words_and_nothing_that_a_shell_would_act_on(first, special, last):
    assert POLICY.allows(f"cat {first}{last}", "exec")
    assert not POLICY.allows(f"cat {first}{special}{last}", "exec")
    assert not POLICY.allows(f"cat {first}{special}", "exec")


def test_a_command_without_a_star_is_exact_and_the_method_counts_too():
    assert POLICY.allows("uptime", "exec")
    assert not any(POLICY.allows(command, "exec") for command in ("uptime -p", "catalog", "cat", ""))
    assert not POLICY.allows("uptime", "upload")


def test_an_empty_list_allows_nothing_and_an_absent_one_everything():
    assert not HostCommandPolicy(commands=()).allows("uptime", "exec")
    assert HostCommandPolicy().allows("uptime", "exec")
