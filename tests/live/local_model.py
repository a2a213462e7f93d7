"""Run a command while a small real model is served on a loopback port.

    python -m tests.live.local_model [--size 360M] COMMAND…

The command finds the server in HARNESS_LIVE_URL and the model's name in HARNESS_LIVE_MODEL.
The first use installs llama.cpp with micromamba and downloads the weights from huggingface.co,
all under .cache/.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

HERE = Path(__file__).parent
CACHE = HERE.parent.parent / ".cache"
STARTUP_SECONDS = 120


def install_server():
    server = CACHE / "llama" / "bin" / "llama-server"
    if not server.exists():
        if not shutil.which("micromamba"):
            sys.exit("error: llama.cpp is installed with micromamba, which is not on the PATH.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", CACHE / "llama"]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    return server


def install_weights(name):
    weights = CACHE / f"{name}.gguf"
    if not weights.exists():
        uv, python = [sys.executable, "-m", "uv"], CACHE / "converter" / "bin" / "python"
        for command in (
            [*uv, "venv", "-q", "--allow-existing", "-p", sys.executable, CACHE / "converter"],
            [*uv, "pip", "install", "-q", "-p", python, "gguf", "huggingface-hub", "numpy"],
            [python, HERE / "convert.py", f"HuggingFaceTB/{name}", weights],
        ):
            subprocess.run(command, check=True)
    return weights


@contextmanager
def serving(name):
    """The URL of a llama-server that answers as `name`, greedily, so that runs repeat."""
    CACHE.mkdir(exist_ok=True)
    command = [install_server(), "--model", install_weights(name), "--alias", name]
    port, log = _free_port(), CACHE / f"{name}.log"
    command += ["--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui"]
    command += ["--ctx-size", "8192", "--parallel", "1", "--temp", "0"]
    # The model's own template drops the tools without a word.
    command += ["--chat-template-file", HERE / "tools.jinja"]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not _is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"error: llama-server did not start. See {log}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_ready(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    with suppress(OSError):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="135M")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a command to run")
    name = f"SmolLM2-{arguments.size}-Instruct"
    with serving(name) as url:
        live = {"HARNESS_LIVE_URL": url, "HARNESS_LIVE_MODEL": name}
        return subprocess.call(arguments.command, env=os.environ | live)


if __name__ == "__main__":
    sys.exit(main())
