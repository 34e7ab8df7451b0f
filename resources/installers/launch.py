"""What a bundle runs. Its two programs share this script, and their names tell them apart."""

import multiprocessing
import sys
from pathlib import Path

if __name__ == "__main__":
    # Cross-check starts the program again as its worker.
    multiprocessing.freeze_support()
    if Path(sys.executable).stem == "frisch-gui":
        from frisch_gui.app import main as window

        sys.exit(window())
    from frisch.cli import main as command

    command(prog_name="frisch")
