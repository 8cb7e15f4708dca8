"""The loop's own cost beside five agent frameworks, which are installed in build/peers."""

import subprocess
import sys
import venv
from pathlib import Path

from tests.support import ROOT

HARNESS, PEERS = Path(__file__).with_name("peers"), ROOT / "build" / "peers"


def main():
    python = PEERS / "bin" / "python"
    if not python.exists():
        venv.create(PEERS, with_pip=True)
    install = ["install", "-q", "-r", HARNESS / "requirements.txt", "-e", ROOT]
    subprocess.run([python, "-m", "pip", *install], check=True)
    subprocess.run([python, HARNESS / "run.py", *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
