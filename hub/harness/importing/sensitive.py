"""Finding what must not be shared: secret files, credentials in text, and addresses."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network

from hub.harness.items import File, invalid

_SECRET_FILE = re.compile(
    r"\.env(\.(?!(.*\.)?(example|sample|template|dist)$).*)?|.+\.env|id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|ppk)",
    re.IGNORECASE,
)
# The key's own text must follow, so that a document that only names the marker passes.
_PRIVATE_KEY = re.compile(
    rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]{1,20}: [^\n]{0,80}\n){0,40}[A-Za-z0-9+/]{16}"
)

# Each starts with a literal, which the regex engine finds far faster than one alternation.
_TOKENS = {
    "a GitHub token": re.compile(r"g(?:h[pousr]_[A-Za-z0-9]{30,}|ithub_pat_\w{30,})"),
    "a GitLab token": re.compile(r"glpat-[\w-]{20,}"),
    "an API key": re.compile(r"sk(?<![\w-]sk)(?:-|_live_)(?=[\w-]{0,99}\d)[\w-]{20,}"),
    "an AWS access key": re.compile(r"A[KS]IA[0-9A-Z]{16}\b"),
    "a Google API key": re.compile(r"AIza[\w-]{35}"),
    "a Slack token": re.compile(r"xox[abeprs]-[\w-]{20,}"),
    "an npm token": re.compile(r"npm_[A-Za-z0-9]{36}"),
}
_LABELLED = {
    "a password in an address": re.compile(r"://[^\s/:@]{0,80}:([^\s/@]{3,200})@"),
    "a bearer token": re.compile(r"(?:Bearer|Authorization: Basic) +([\w.+/=~-]{16,})"),
    "a signed token": re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}"),
    "a password or key": re.compile(
        r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret)[ _-]?key)"
        r"""["'`*]{0,3}(?: {0,9}[:=]| is)[ "'`*]{0,9}((?=[^\s"'`]{0,200}\d)[^\s"'`]{8,200})""",
        re.IGNORECASE,
    ),
}
_PLACEHOLDER = re.compile(
    r"^[$<{%\[/~]|[(<{]|\.\.\.|\*\*\*|xxxx|your|^pass(word)?$|^secret$|placeholder|redacted|://|env\.|(?-i:EXAMPLE)",
    re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+[.,]?")
_ADDRESS = re.compile(
    r"""\b[a-z][a-z0-9+]{1,15}://[^\s<>"'`)\]\x00-\x1f\x7f-\x9f]+"""
    r"|(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?(?!\.?\w)"
    r"|(?<![\w.-])(?:localhost:\d+|(?:[a-z0-9-]{1,63}\.){1,8}(?:internal|corp|lan|intranet)(?::\d+)?(?!\.?\w))",
    re.IGNORECASE,
)

_HOST = re.compile(r"(?P<scheme>[^/]*://(?:[^/@]*@)?)?(?P<name>[\w.-]*)(?P<port>:\d+)?")
_INTERNAL_NAME = re.compile(
    r"(?!.*\.(?:docker|containers)\.internal).+\.(?:internal|corp|lan|intranet)", re.IGNORECASE
)
_PRIVATE_NETWORKS = tuple(map(IPv4Network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")))


def is_secret_name(path: str) -> bool:
    return _SECRET_FILE.fullmatch(path.rpartition("/")[2]) is not None


def refuse_secret_file(file: File) -> None:
    if is_secret_name(file.path):
        raise invalid(f"{file.path} is the kind of file that holds secrets. Move it out of the folder.")
    if _PRIVATE_KEY.search(file.data):
        raise invalid(f"{file.path} holds a private key. Move it out of the folder.")


def find_credential(text: str, *, labelled: bool) -> str | None:
    """Say where `text` holds a credential, never what it is.

    Well-known token formats always count. `labelled` adds values that only their label gives away
    (`password: ...`), which are too common in a skill's code samples to refuse there.
    """
    for what, pattern in (_TOKENS | _LABELLED if labelled else _TOKENS).items():
        for found in pattern.finditer(text):
            value = found[found.lastindex or 0]
            if not _PLACEHOLDER.search(value) and not _VARIABLE_NAME.fullmatch(value):
                line = text.count("\n", 0, found.start()) + 1
                return f"line {line} holds what looks like {what}"
    return None


def find_addresses(text: str) -> list[str]:
    return list(dict.fromkeys(address.rstrip(".,;:") for address in _ADDRESS.findall(text)))


def is_internal(address: str) -> bool:
    """Whether it leads to one machine of a private network.

    A public link, one's own machine and a whole network do not. A bare `com.acme.internal` may be a package.
    """
    host = _HOST.match(address)
    assert host, "every part of the pattern may be empty"
    with suppress(ValueError):
        number = IPv4Address(host["name"])
        return number.packed[-1] != 0 and any(number in network for network in _PRIVATE_NETWORKS)
    return bool((host["scheme"] or host["port"]) and _INTERNAL_NAME.fullmatch(host["name"]))
