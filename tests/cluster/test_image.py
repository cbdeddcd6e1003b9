"""The image's steps, as far as they run without Docker."""

import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.cluster.local_cluster import ROOT

USE_THE_DEFAULTS = """
from scibrief import Article, Citance, Paper, load_linker, load_summarizer
from scibrief_serving.examples import ARTICLE, PAPER

[blurb] = load_summarizer().summarize([Article(**ARTICLE)])
[link] = load_linker().link([Paper(**PAPER | {"citances": [Citance(**PAPER["citances"][0])]})])
assert blurb.summary and link.sentences, (blurb, link)
"""


def test_the_build_context_makes_a_wheel_with_the_page(tmp_path):
    rules = (ROOT / "cluster/Dockerfile.dockerignore").read_text().split()
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True)
    [wheel] = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as files:
        assert {"scibrief_serving/page/static/page.js", "scibrief/configs/bart-large.yaml"} < set(
            files.namelist()
        )


def test_once_gathered_into_an_empty_cache_the_default_models_ask_no_hub(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("HUB_CACHE")}
    # As in the image. Without the second, the hub's client calls home once, whatever is cached.
    environment |= {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    assert "HF_HUB_DISABLE_TELEMETRY=1" in (ROOT / "cluster/Dockerfile").read_text()
    subprocess.run([sys.executable, ROOT / "cluster/gather_models.py"], env=environment, check=True)
    asked = []

    class NoHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), NoHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        used = subprocess.run([sys.executable, "-c", USE_THE_DEFAULTS], env=environment, check=False)
        server.shutdown()
    shutil.rmtree(tmp_path / "hub")  # most of a gigabyte
    assert (used.returncode, asked) == (0, [])
