"""A real Redis on a loopback port."""

import socket
import subprocess
from contextlib import contextmanager

PASSWORD = "opensesame"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def start_redis(directory, port=None, **options):
    """Yields its URL, without a database's number. It ends with SIGKILL."""
    port = port or find_free_port()
    options = {
        "bind": "127.0.0.1",
        "port": port,
        "requirepass": PASSWORD,
        "databases": 200,
        "save": "",
        "dir": directory,
    } | options
    command = [str(argument) for k, v in options.items() for argument in (f"--{k}", v)]
    with subprocess.Popen(
        ["redis-server", *command], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            yield f"redis://:{PASSWORD}@127.0.0.1:{port}"
        finally:
            server.kill()
