"""Who may call the service."""

import hmac
import os
import re
from ipaddress import ip_address
from pathlib import Path

from scibrief.errors import UsageError

KEY_VARIABLE = "SCIBRIEF_API_KEY"

_KEY = re.compile(r"[!-~]+")


def find_key(host: str, key_file: str | None, allow_no_key: bool) -> str | None:
    """The key that callers must show, or None for an open service. A key that is amiss never opens it."""
    if KEY_VARIABLE in os.environ:
        return _checked(os.environ[KEY_VARIABLE], KEY_VARIABLE)
    if key_file is not None:
        try:
            return _checked(Path(key_file).read_text(encoding="utf-8-sig", errors="replace"), key_file)
        except OSError as error:
            raise UsageError(
                f"{KEY_VARIABLE} is not set, and the key file {key_file} cannot be read: {error.strerror}"
            ) from None
    if not is_loopback(host) and not allow_no_key:
        raise UsageError(
            f"on {host or 'every address'}, other machines could call the service: set {KEY_VARIABLE}, or "
            "allow that with --allow-no-key (in a Serve config, allow_no_key: true)"
        )
    return None


def _checked(key: str, origin: str) -> str:
    if not _KEY.fullmatch(key := key.strip()):
        raise UsageError(f"{origin}: a key must not be empty, and must be printable ASCII without spaces")
    return key


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def shows_key(authorization: str, key: str) -> bool:
    scheme, _, token = authorization.partition(" ")
    return hmac.compare_digest(token.strip().encode(), key.encode()) and scheme.lower() == "bearer"
