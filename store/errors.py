"""The one registry of error codes, and the exception that carries them to every door."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self, TypedDict


class Code(StrEnum):
    """An error code with its HTTP status, its category and whether the same request may be sent again."""

    status: int
    category: str
    retryable: bool

    def __new__(cls, name: str, status: int, category: str, retryable: bool = False) -> Self:
        code = str.__new__(cls, name)
        code._value_, code.status, code.category, code.retryable = name, status, category, retryable
        return code

    INVALID_PAYLOAD = "INVALID_PAYLOAD", 400, "request"
    INVALID_PROFILE = "INVALID_PROFILE", 400, "request"
    UNSUPPORTED_VERSION = "UNSUPPORTED_VERSION", 400, "request"
    UNAUTHENTICATED = "UNAUTHENTICATED", 401, "identity"
    FORBIDDEN_SCOPE = "FORBIDDEN_SCOPE", 403, "permission"
    FORBIDDEN_ACTION = "FORBIDDEN_ACTION", 403, "permission"
    SELF_APPROVAL = "SELF_APPROVAL", 403, "permission"
    SOURCE_FORBIDDEN = "SOURCE_FORBIDDEN", 403, "permission"
    TARGET_NOT_FOUND = "TARGET_NOT_FOUND", 404, "request"
    METHOD_NOT_ALLOWED = "METHOD_NOT_ALLOWED", 405, "request"
    IDEMPOTENCY_MISMATCH = "IDEMPOTENCY_MISMATCH", 409, "conflict"
    STATE_CONFLICT = "STATE_CONFLICT", 409, "conflict"
    CURSOR_EXPIRED = "CURSOR_EXPIRED", 409, "conflict"
    INPUT_REVISION_STALE = "INPUT_REVISION_STALE", 409, "conflict"
    INPUT_REQUIRED = "INPUT_REQUIRED", 409, "execution"
    INPUT_EXPIRED = "INPUT_EXPIRED", 409, "conflict"
    TOOL_NAME_CONFLICT = "TOOL_NAME_CONFLICT", 409, "conflict"
    APPROVAL_STALE = "APPROVAL_STALE", 409, "governance"
    APPROVAL_DECLINED = "APPROVAL_DECLINED", 409, "governance"
    DECISION_CONFLICT = "DECISION_CONFLICT", 409, "governance"
    DEPENDENCY_NOT_APPROVED = "DEPENDENCY_NOT_APPROVED", 409, "governance"
    CONFIRMATION_REQUIRED = "CONFIRMATION_REQUIRED", 409, "governance"
    CONFIRMATION_STALE = "CONFIRMATION_STALE", 409, "governance"
    SOURCE_NOT_APPROVED = "SOURCE_NOT_APPROVED", 409, "governance"
    SOURCE_HASH_MISMATCH = "SOURCE_HASH_MISMATCH", 409, "integrity"
    SOURCE_LOGIN_EXPIRED = "SOURCE_LOGIN_EXPIRED", 409, "upstream"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN", 409, "execution"
    RESULT_LOST = "RESULT_LOST", 409, "execution"
    TASK_CANCELLED = "TASK_CANCELLED", 409, "execution"
    FENCING_STALE = "FENCING_STALE", 409, "execution"
    LEASE_EXPIRED = "LEASE_EXPIRED", 409, "execution"
    RUNTIME_VERSION_MISMATCH = "RUNTIME_VERSION_MISMATCH", 409, "integrity"
    RESOURCE_BUSY = "RESOURCE_BUSY", 409, "execution", True
    BODY_EXPIRED = "BODY_EXPIRED", 410, "request"
    BODY_TOO_LARGE = "BODY_TOO_LARGE", 413, "limit"
    RESULT_TOO_LARGE = "RESULT_TOO_LARGE", 413, "limit"
    NO_HARNESS_PROJECTION = "NO_HARNESS_PROJECTION", 422, "request"
    SKILLPACK_CHECK_FAILED = "SKILLPACK_CHECK_FAILED", 422, "governance"
    HOOK_BLOCKED = "HOOK_BLOCKED", 422, "governance"
    HOOK_FAILED = "HOOK_FAILED", 422, "governance"
    RATE_LIMITED = "RATE_LIMITED", 429, "limit", True
    NOTIFICATION_STREAM_LIMIT = "NOTIFICATION_STREAM_LIMIT", 429, "limit", True
    INTERNAL_ERROR = "INTERNAL_ERROR", 500, "internal"
    RUNTIME_FAILED = "RUNTIME_FAILED", 502, "upstream"
    SOURCE_UNREACHABLE = "SOURCE_UNREACHABLE", 503, "upstream", True
    HUB_UNREACHABLE = "HUB_UNREACHABLE", 503, "internal", True  # raised by the client, or by a hub that stops
    SANDBOX_UNAVAILABLE = "SANDBOX_UNAVAILABLE", 503, "internal"
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE", 503, "internal", True
    UPSTREAM_TIMEOUT = "UPSTREAM_TIMEOUT", 504, "upstream", True


class ErrorView(TypedDict):
    """The code is one of the hub's, or that of a hook which blocked the call."""

    code: str
    category: str
    message: str
    details: dict[str, Any]
    retryable: bool


class HubError(Exception):
    """A refusal or failure. Its message says what to do next, and holds no secret."""

    def __init__(self, code: Code, message: str, /, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can be raised in another process."""
        return HubError, (self.code, self.message), {"details": self.details}

    def with_details(self, **details: Any) -> "HubError":
        return HubError(self.code, self.message, **self.details | details)

    @property
    def shown_code(self) -> str:
        """What callers see: a hook's block goes by the hook's own code."""
        return (
            self.details.get("blockCode", self.code.value)
            if self.code is Code.HOOK_BLOCKED
            else self.code.value
        )

    def to_json(self) -> ErrorView:
        return {
            "code": self.shown_code,
            "category": self.code.category,
            "message": self.message,
            "details": self.details,
            "retryable": self.code.retryable,
        }

    @classmethod
    def from_json(cls, error: Mapping[str, Any]) -> Self:
        blocked = error["details"].get("blockCode") == error["code"]
        code = Code.HOOK_BLOCKED if blocked else Code.__members__.get(error["code"], Code.INTERNAL_ERROR)
        return cls(code, error["message"], **error["details"])


def not_found(what: str) -> HubError:
    """The one answer for both something absent and something invisible."""
    return HubError(
        Code.TARGET_NOT_FOUND, f"There is no {what} that you can see. Check the name and your scope."
    )
