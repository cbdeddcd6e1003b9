"""Every answer that is not a result."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

RETRY_AFTER_SECONDS = 1

# Callers act on these codes, so they never change.
Reason = Literal[
    "broken_json",
    "unauthorized",
    "not_found",
    "wrong_method",
    "slow_body",
    "body_too_large",
    "invalid_field",
    "unknown_model",
    "internal_error",
    "queue_full",
    "model_unavailable",
    "timed_out",
]
STATUSES: dict[Reason, int] = {
    "broken_json": 400,
    "unauthorized": 401,
    "not_found": 404,
    "wrong_method": 405,
    "slow_body": 408,
    "body_too_large": 413,
    "invalid_field": 422,
    "unknown_model": 422,
    "internal_error": 500,
    "queue_full": 503,
    "model_unavailable": 503,
    "timed_out": 504,
}


class Problem(BaseModel):
    reason: Reason
    detail: str
    fields: list[str] = Field(description="The fields at fault, such as `articles[3].title`.")


class Refusal(Exception):
    def __init__(self, reason: Reason, detail: str, fields: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.reason, self.detail, self.fields = reason, detail, fields
        self.status = STATUSES[reason]

    @property
    def body(self) -> dict[str, object]:
        return {"reason": self.reason, "detail": self.detail, "fields": list(self.fields)}

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 503:
            return {"Retry-After": str(RETRY_AFTER_SECONDS)}
        return {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
