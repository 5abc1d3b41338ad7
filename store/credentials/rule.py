"""What a declaration says about a provider's credential."""

from enum import StrEnum

from attrs import frozen


class Mode(StrEnum):
    STATIC = "static"  # a stored secret, sent as it is
    SIGNED = "signed"  # a short-lived token that the hub signs for each caller
    OAUTH_CLIENT = "oauth-client"  # a stored client secret, traded for access tokens
    OAUTH_LOGIN = "oauth-login"  # a person's sign-in, kept alive by its refresh token


@frozen
class CredentialRule:
    mode: Mode = Mode.STATIC
    personal: bool = False

    @property
    def per_caller(self) -> bool:
        """Whether the upstream can tell callers apart, and so may show each something else."""
        return self.personal or self.mode is Mode.SIGNED
