"""What a bundle runs. Its two programs share this script, and their names tell them apart."""

import multiprocessing
import sys
from pathlib import Path

from frisch.base.second_process import serve_if_asked

if __name__ == "__main__":
    # Cross-check and the reader each start the program again as their worker.
    multiprocessing.freeze_support()
    serve_if_asked()
    if Path(sys.executable).stem == "frisch-gui":
        from frisch_gui.app import main as window

        sys.exit(window())
    from frisch.cli import main as command

    command(prog_name="frisch")
