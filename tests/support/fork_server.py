"""Runs each `scrapy` command in a fork of a process that has imported Scrapy.

Those imports take half of a small crawl's time. The server imports no module of
scrapy_structor, so each command still shows which of them it loads.
"""

import atexit
import json
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

_idle_servers = []


def run_forked(directory, arguments, environment, timeout):
    """Like `subprocess.run` of `python -m scrapy`. It is thread-safe."""
    try:
        server = _idle_servers.pop()
    except IndexError:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            env={k: v for k, v in environment.items() if k != "PYTHONPATH"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(server.communicate)
        assert server.stdout.readline(), "the fork server did not start"
    arguments = list(map(str, arguments))
    with TemporaryDirectory() as pipe_directory, ThreadPoolExecutor(2) as pool:
        # Pipes, since some tests limit the size of the command's files.
        outputs = [f"{pipe_directory}/{name}" for name in ("stdout", "stderr")]
        for path in outputs:
            os.mkfifo(path)
        request = [str(directory), arguments, environment, outputs, timeout]
        print(json.dumps(request), file=server.stdin, flush=True)
        texts = list(pool.map(lambda path: Path(path).read_text("utf-8"), outputs))
    status = int(server.stdout.readline())
    _idle_servers.append(server)
    return subprocess.CompletedProcess(arguments, status, *texts)


def _import_dependencies():
    from scrapy.settings import default_settings

    names = ["scrapy.cmdline", "scrapy.core.engine", "pytest"]
    for setting in ("DOWNLOAD_HANDLERS", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS"):
        components = getattr(default_settings, f"{setting}_BASE")
        paths = components.values() if "HANDLERS" in setting else components
        names += (path.rpartition(".")[0] for path in paths if path)
    for name in names:
        with suppress(ImportError):  # of an optional component
            import_module(name)


def _wait_for_fork():
    """Returns a request in each child, and exits in the server when stdin closes."""
    print("ready", flush=True)
    for line in sys.stdin:
        if not (pid := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    sys.exit()


def _run_command(directory, arguments, environment, outputs, timeout):
    signal.alarm(timeout)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([os.devnull, *outputs]):
        with Path(path).open("r+b" if path == os.devnull else "wb") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(directory)
    sys.path[:0] = [directory, *environment["PYTHONPATH"].split(os.pathsep)]
    sys.argv[1:] = arguments
    runpy.run_module("scrapy", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_dependencies()
    _run_command(*_wait_for_fork())
