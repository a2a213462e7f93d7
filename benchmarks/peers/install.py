"""The peers, at fixed versions, under .cache/. Needs micromamba, for a new enough Node."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".cache" / "peers"
NODE = FOLDER / "node" / "bin" / "node"
PROMPTFOO = FOLDER / "promptfoo" / "node_modules" / ".bin" / "promptfoo"
PYTHON = FOLDER / "python" / "bin" / "python"
PACKAGES = ["pydantic-evals==2.85.*", "pydantic-ai-slim[anthropic]==2.85.*", "inspect-ai==0.3.299"]


def install():
    def run(*command):
        path = f"{NODE.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})

    if not NODE.exists():
        run("micromamba", "create", "-qy", "-p", FOLDER / "node", "-c", "conda-forge", "nodejs=24")
    if not PROMPTFOO.exists():
        run("npm", "install", "--silent", "--prefix", FOLDER / "promptfoo", "promptfoo@0.126")
    if not PYTHON.with_name("inspect").exists():
        uv = Path(sys.executable).with_name("uv")
        run(uv, "venv", "-q", "--clear", "--python", sys.executable, FOLDER / "python")
        run(uv, "pip", "install", "-q", "--compile-bytecode", "--python", PYTHON, *PACKAGES)
