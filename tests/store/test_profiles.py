import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.errors import Code, HubError
from store.profiles import Profiles, parse

URL = 'url = "https://example.test/mcp"\n'
COMMAND = 'command = ["server"]\n'


def test_the_digest_is_over_the_meaning():
    clean = parse("p", (COMMAND + 'timeout = 1800\nscopes = ["a", "b"]\nenv = {A = "1", B = "2"}').encode())
    typed = '\ufeff# ours\r\nscopes=["b","a"]\r\ntimeout = 1800.0\r\n' + COMMAND + '[env]\r\nB="2"\r\nA="1"'
    assert parse("p", typed.encode()) == clean
    assert hash(parse("p", typed.encode())) == hash(clean)
    assert parse("p", typed.replace('"2"', '"3"').encode()).digest != clean.digest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "either url or command"),
        (URL + COMMAND, "either url or command"),
        (URL + "timeuot = 3", "'timeuot' is not a setting"),
        (URL + "timeout = true", "timeout must be"),
        (URL + "timeout = nan", "timeout must be"),
        (URL + 'shared = "yes"', "shared must be"),
        (URL + 'env = {A = "1"}', "env goes only with command"),
        (URL + 'credential_header = "A: b"', "credential_header must be"),
        (COMMAND + 'cwd = "~/work"', "absolute path"),
        (COMMAND + "env = {A = 1}", "env must be"),
        ('command = "server --flag"', "command must be a list"),
        ("command = []", "command must be a list"),
        ('url = "https://me:hunter2@example.test/"', "user name or password"),
        ('url = "http://example.test:http/"', "url must be"),
        ('url = "http://example.test/a b"', "url must be"),
        ('url = "ftp://example.test"', "url must be"),
        ('url = "http://example.test"\nca = "/ca.pem"', "https://"),
        ("url = http://example.test", "not valid TOML"),
        pytest.param("#" * 70_000, "larger than", id="huge"),
    ],
)
def test_a_bad_profile_is_refused_in_one_line(text, cause):
    with pytest.raises(HubError, match=cause) as refusal:
        parse("p", text.encode())
    assert refusal.value.code is Code.INVALID_PROFILE
    assert "\n" not in refusal.value.message
    assert "hunter2" not in refusal.value.message


@pytest.mark.parametrize(
    ("command", "pinned"),
    [
        ("npx -y @scope/server@1.2.3 /srv", True),
        ("npx --package=server@1.2.3-rc.1 bin", True),
        ("uvx server@2025.1.14 --flag", True),
        ("uvx -p 3.12 --with extra server[all]==1.0", True),
        ("uvx --from server==1.0 bin", True),
        (f"uvx --from git+https://example.test/server@{'a' * 40} bin", True),
        ("npx -y @scope/server", False),
        ("/usr/bin/npx server@latest", False),
        ("npx server@^1.2.3", False),
        ("npx server@1", False),
        ("npx server other@1.2.3", False),
        ("npx -p a@1.2.3 -p b bin", False),
        ("uvx --with extra==1.0 server", False),
        ("uvx server==1.*", False),
        ("uv tool run server>=1", False),
    ],
)
def test_a_command_that_downloads_must_name_a_version(command, pinned):
    text = f"command = {command.split()}".encode()
    if pinned:
        assert parse("p", text).command == tuple(command.split())
    else:
        with pytest.raises(HubError, match="exact version"):
            parse("p", text)


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(st.sampled_from(["url", "command", "timeout", "env", "ca"]), st.text() | st.lists(st.text()).map(str))
def test_any_text_gives_a_profile_or_a_refusal(key, value):
    try:
        outcome = parse("p", f"{key} = {value}".encode()).name
    except HubError as error:
        outcome = error.code
    assert outcome in ("p", Code.INVALID_PROFILE)


def test_reviewers_see_the_names_of_variables_but_not_their_values():
    profile = parse("p", (COMMAND + 'credential_env = "KEY"\nenv = {A = "hunter2"}').encode())
    assert profile.settings() == {
        "command": ["server"],
        "env": ["A"],
        "credential_env": "KEY",
    }
    assert "hunter2" not in repr(profile)
    assert profile.wants_credential
    assert not parse("p", URL.encode()).wants_credential


def test_the_kept_copy_outlives_an_edit_and_a_restart(tmp_path):
    profiles = Profiles(tmp_path / "profiles")
    written = profiles.write("p", {"command": ["server"], "timeout": 2.5, "env": {"A": "1"}})
    assert profiles.keep("p") == written
    (tmp_path / "profiles/p.toml").write_text(URL)
    assert profiles.read("p").url
    assert Profiles(tmp_path / "profiles").approved(written.digest) == written
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "profiles/.kept").iterdir())


def test_a_missing_or_altered_copy_is_not_approved(tmp_path):
    profiles = Profiles(tmp_path)
    profiles.write("p", {"command": ["server"]})
    digest = profiles.keep("p").digest
    copy = tmp_path / ".kept" / digest
    copy.write_bytes(copy.read_bytes().replace(b"server", b"other"))
    for unknown in (digest, "0" * 64, "../p.toml"):
        with pytest.raises(HubError) as refusal:
            profiles.approved(unknown)
        assert refusal.value.code is Code.SOURCE_NOT_APPROVED


def test_writing_never_replaces_a_different_profile(tmp_path):
    profiles = Profiles(tmp_path)
    first = profiles.write("p", {"command": ["a"]})
    assert profiles.write("p", {"command": ["a"]}) == first
    with pytest.raises(HubError, match="exists with other settings"):
        profiles.write("p", {"command": ["b"]})
    assert profiles.read("p") == first


@pytest.mark.parametrize("name", ["../outside", "", ".kept", "a/b", "absent"])
def test_a_name_reads_only_a_file_in_the_folder(tmp_path, name):
    (tmp_path / "outside.toml").write_text(URL)
    (tmp_path / "profiles").mkdir()
    with pytest.raises(HubError) as refusal:
        Profiles(tmp_path / "profiles").read(name)
    assert refusal.value.code is Code.INVALID_PROFILE
