import socket

import pytest

from scibrief_serving import local

QUICK = ["--model", "lead-2", "--linker", "none"]


@pytest.fixture(autouse=True)
def _no_ray(monkeypatch):
    monkeypatch.delenv("SCIBRIEF_API_KEY", raising=False)
    monkeypatch.setattr(local, "ray_session", lambda *_, **__: pytest.fail("Ray was started"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "none", "--linker", "none"], "nothing to serve"),
        (["--model", "a=lead-2", "--model", "a=default"], "two are named 'a'"),
        (["--linker", "fast="], "NAME=MODEL"),
        (["--port", 0, "--model", "no such model"], "'no such model' is not"),
        ([*QUICK, "--words", 1], "words"),
    ],
)
def test_a_wrong_call_fails_before_ray_starts(scibrief, arguments, message):
    status, _, errors = scibrief("serve", *arguments)
    assert status == 2 and message in errors


def test_an_open_address_without_a_key_is_refused_before_anything_listens(scibrief, monkeypatch):
    monkeypatch.setattr(local, "_free_port", lambda *_: pytest.fail("the address was bound"))
    status, _, errors = scibrief("serve", "--host", "0.0.0.0", *QUICK)
    assert status == 2 and "SCIBRIEF_API_KEY" in errors and "--allow-no-key" in errors


def test_a_port_in_use_is_named(scibrief):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        status, _, errors = scibrief("serve", "--port", port, *QUICK)
    assert status == 2 and f"port {port}: Address already in use" in errors


def test_a_log_that_cannot_be_written_is_named(scibrief, tmp_path):
    status, _, errors = scibrief("serve", "--port", 0, "--log", tmp_path, *QUICK)
    assert status == 2 and f"cannot write the log {tmp_path}" in errors
