"""Starts the nodes of a LocalCluster: one for each line on standard input, the head first.

`ray start --address` refuses to join a cluster that keeps to loopback, so this uses Ray's own class for
several nodes on one machine. The nodes are the usual processes, and end with this one.
"""

import json
import sys
from pathlib import Path

from ray.cluster_utils import Cluster

cluster = Cluster(enable_token_auth=True)
for number, line in enumerate(sys.stdin):
    options = {
        "num_cpus": int(line),
        "resources": {"TPU": 0},  # on a TPU host, detecting the chips asks the metadata server
        # As on machines of their own. In one folder, each would unpack a job's files over the other's.
        "temp_dir": str(Path(f"ray{number or ''}").resolve()),
        "object_store_memory": 300_000_000,
        "dashboard_agent_listen_port": 0,
    }
    if cluster.head_node is None:
        options |= {"include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": 0}
    node = cluster.add_node(wait=False, **options)
    [raylet] = node.all_processes["raylet"]
    print(json.dumps({"dashboard": cluster.webui_url, "raylet": raylet.process.pid}), flush=True)
