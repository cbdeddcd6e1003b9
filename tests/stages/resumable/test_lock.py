import os

import pytest
from pyarrow import fs

from scibrief.errors import ScibriefError
from scibrief.stages.resumable import lock
from scibrief.stages.resumable.location import Location


@pytest.fixture(params=["disk", "object store"])
def lock_file(request, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "_RENEW_SECONDS", 0.05)
    if request.param == "disk":
        return Location.of(str(tmp_path / "lock"))
    return Location(fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "lock", "lock")


def test_a_second_run_is_refused_until_the_first_has_ended(lock_file, monkeypatch):
    monkeypatch.setattr(lock, "_MISSED_RENEWALS", 1000)
    with lock.exclusive(lock_file, "out"):
        with (
            pytest.raises(ScibriefError, match=r"another run .* is writing out"),
            lock.exclusive(lock_file, "out"),
        ):
            pass
        assert lock_file.exists()
    assert not lock_file.exists()


def test_the_lock_of_a_killed_run_is_taken_over(lock_file):
    lock_file.write(b"process 0 on a machine that is gone\n")
    with lock.exclusive(lock_file, "out"):
        assert lock_file.exists()
        if lock_file.is_local:
            assert lock_file.read().startswith(f"process {os.getpid()} ".encode())
    assert not lock_file.exists()
