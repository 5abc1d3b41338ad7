from store.vault import Vault


def test_a_fingerprint_depends_on_the_secret_and_on_the_key():
    one, other = b"1" * 32, b"2" * 32
    assert Vault(one).fingerprint("a") == Vault(one).fingerprint("a")
    assert Vault(one).fingerprint("a") not in (Vault(one).fingerprint("b"), Vault(other).fingerprint("a"))
