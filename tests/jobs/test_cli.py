import subprocess
import sys
from importlib.metadata import version

from tests.catalogues import article, write_catalogue


def test_version(scibrief):
    assert scibrief("--version") == (0, f"scibrief {version('scibrief')}\n", "")


def test_help_imports_neither_torch_nor_ray():
    command = [sys.executable, "-X", "importtime", "-m", "scibrief_jobs", "summarize", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "ray", "transformers", "deepspeed"}


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    catalogue = write_catalogue(tmp_path / "in.jsonl", map(article, range(2000)))
    command = [sys.executable, "-m", "scibrief_jobs", "inspect", catalogue]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_control_characters_in_a_message_are_shown_as_text(scibrief):
    status, _, messages = scibrief("inspect", "\x1b[2Jµ.jsonl")
    assert (status, messages) == (2, "error: \\x1b[2Jµ.jsonl: matches no file\n")
