from types import SimpleNamespace

import pytest

from scibrief.errors import UsageError
from scibrief_serving import app
from scibrief_serving.access import KEY_VARIABLE, find_key, shows_key
from scibrief_serving.settings import ServiceSettings


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "localhost"])
def test_loopback_needs_no_key(host):
    assert find_key(host, None, allow_no_key=False) is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_other_address_needs_a_key_or_consent(monkeypatch, host):
    with pytest.raises(UsageError, match=KEY_VARIABLE):
        find_key(host, None, allow_no_key=False)
    assert find_key(host, None, allow_no_key=True) is None
    monkeypatch.setenv(KEY_VARIABLE, "secret\n")
    assert find_key(host, None, allow_no_key=True) == "secret"


@pytest.mark.parametrize("key", ["", " ", "two words", "clé"])
def test_a_key_that_is_amiss_never_opens_the_service(monkeypatch, key):
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(UsageError, match="must not be empty"):
        find_key("127.0.0.1", None, allow_no_key=True)


def test_a_key_file_must_be_there_once_it_is_named(tmp_path):
    file = tmp_path / "key"
    with pytest.raises(UsageError, match="cannot be read"):
        find_key("127.0.0.1", str(file), allow_no_key=False)
    file.write_bytes(b"\xef\xbb\xbfsecret\r\n")
    assert find_key("0.0.0.0", str(file), allow_no_key=False) == "secret"


def test_only_the_whole_key_as_a_bearer_token_passes():
    assert shows_key("Bearer secret", "secret") and shows_key("bearer  secret", "secret")
    for header in ("", "secret", "Bearer", "Bearer secre", "Bearer secrets", "Basic secret", "Bearer é"):
        assert not shows_key(header, "secret")


def test_the_ingress_does_not_start_behind_an_open_proxy(monkeypatch):
    client = SimpleNamespace(http_config=SimpleNamespace(host="0.0.0.0"))
    monkeypatch.setattr(app, "_get_global_client", lambda: client)
    settings = ServiceSettings(summarizers=[{"name": "m", "model": "lead-2"}])
    with pytest.raises(UsageError, match="allow_no_key"):
        app.Ingress.__base__(settings, {}, {})
