import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def inspect(tmp_path):
    def inspect(content, *flags):
        (tmp_path / "in.txt").write_text(content, encoding="utf-8")
        command = [sys.executable, "-X", "importtime", "-m", "scibrief_jobs", "inspect", "in.txt", *flags]
        ascii_locale = os.environ | {"PYTHONIOENCODING": "ascii"}
        return subprocess.run(command, cwd=tmp_path, env=ascii_locale, capture_output=True, encoding="utf-8")

    return inspect


def test_it_prints_each_record_and_loads_neither_ray_nor_torch(inspect):
    result = inspect(
        "Nr^Body\n007^3 µm of H<sub>2</sub>O.\n",
        "--column",
        "id=Nr",
        "--column=abstract=Body",
        "--delimiter=^",
    )
    record = json.loads(result.stdout)
    assert (result.returncode, record["id"], record["abstract"]) == (0, "007", "3 µm of H2O.")
    assert record["source"] == {"file": "in.txt", "position": 2}
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"pyarrow", "ray", "torch"} == {"pyarrow"}


def test_a_broken_record_makes_the_status_1(inspect):
    result = inspect('{"id": "a", "abstract": "One."}\n{"id"\n{"id": "b", "abstract": "Two."}\n')
    assert [json.loads(line).get("reason") for line in result.stdout.splitlines()] == [
        None,
        "broken_json",
        None,
    ]
    assert result.returncode == 1
    assert "in.txt:2: broken_json" in result.stderr


@pytest.mark.parametrize(("flags", "status"), [((), 1), (("--column", "body"), 2)])
def test_errors_name_the_flag(inspect, flags, status):
    result = inspect("name,body\nZinc,Soft.\n", *flags)
    assert (result.returncode, result.stdout) == (status, "")
    assert "--column" in result.stderr.splitlines()[-1]
