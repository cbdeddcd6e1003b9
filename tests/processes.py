"""For tests that start, watch and kill processes of their own."""

import os
import socket
import time
from contextlib import suppress
from ipaddress import ip_address

import psutil


def users_environment(**variables):
    """Without what an embedded Ray in this process has set, so that a child must look after itself."""
    ours = ("RAY_", "GLOO_", "NCCL_", "MALLOC_")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(ours) and not name.lower().endswith("_proxy")
    }
    return kept | {name: str(value) for name, value in variables.items()}


def wait_until(condition, what, seconds=300, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end_family(pid):
    """Kill a process of ours and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def addresses_of(processes):
    """Every address that these processes listen on, or are connected from or to."""
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            for one in process.net_connections():
                found |= {ip_address(end.ip.removeprefix("::ffff:")) for end in (one.laddr, one.raddr) if end}
    return found
