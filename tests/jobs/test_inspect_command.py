import json
import os
import subprocess
import sys

import pytest


def test_it_prints_utf_8_in_any_locale_and_loads_neither_ray_nor_torch(tmp_path):
    (tmp_path / "in.txt").write_text("Nr^Body\n007^3 µm of H<sub>2</sub>O.\n", encoding="utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "scibrief_jobs", "inspect", "in.txt"]
    flags = ["--column", "id=Nr", "--column", "abstract=Body", "--delimiter", "^"]
    ascii_locale = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run(command + flags, cwd=tmp_path, env=ascii_locale, capture_output=True, check=True)
    record = json.loads(result.stdout)
    assert (record["id"], record["abstract"]) == ("007", "3 µm of H2O.")
    assert record["source"] == {"file": "in.txt", "position": 2}
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert imported & {"pyarrow", "ray", "torch"} == {"pyarrow"}


def test_a_broken_record_makes_the_status_1(scibrief, tmp_path):
    (tmp_path / "in.txt").write_text('{"id": "a", "abstract": "A."}\n{"id"\n{"id": "b", "abstract": "B."}\n')
    status, records, messages = scibrief("inspect", tmp_path / "in.txt")
    assert [json.loads(line).get("reason") for line in records.splitlines()] == [None, "broken_json", None]
    assert status == 1
    assert "in.txt:2: broken_json" in messages


@pytest.mark.parametrize(("flags", "expected"), [((), 1), (("--column", "body"), 2)])
def test_errors_name_the_flag(scibrief, tmp_path, flags, expected):
    (tmp_path / "in.txt").write_text("name,body\nZinc,Soft.\n")
    status, records, messages = scibrief("inspect", tmp_path / "in.txt", *flags)
    assert (status, records) == (expected, "")
    assert "--column" in messages
