"""Keeps a replica on loopback where its Ray node is."""

import ray
from ray._common.network_utils import build_address
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica

from scibrief_serving.access import is_loopback


def keep_to_loopback() -> None:
    """Call from a deployment's constructor. Once that returns, Serve opens the replica's own gRPC port,
    on every interface and with no setting to say otherwise."""
    host = ray.util.get_node_ip_address()
    if is_loopback(host):
        address = build_address(host, 0)
        replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)
