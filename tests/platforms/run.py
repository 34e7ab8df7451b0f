"""Trials that are too slow for CI: `python3 run.py trial NAME [PYTEST ARGS]`. They work in dist/trials."""

import argparse
import sys
from pathlib import Path
from subprocess import CalledProcessError

sys.path.insert(0, str(Path(__file__).parents[1]))

from platforms import debian, versions, windows, windows_installer

TRIALS = {
    "lowest": versions.at_the_lowest,
    "3.14": versions.on_the_newest_python,
    "wine": windows.run_tests,
    "deb": debian.try_package,
    "windows": windows_installer.try_installer,
}

if __name__ == "__main__":
    listing = "\n".join(f"  {name:<9}{trial.__doc__}" for name, trial in TRIALS.items())
    parser = argparse.ArgumentParser("run.py trial", epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=TRIALS)
    known, pytest_arguments = parser.parse_known_args()
    try:
        TRIALS[known.name](*pytest_arguments)
    except CalledProcessError as error:
        sys.exit(f"The trial '{known.name}' failed: {' '.join(map(str, error.cmd))} ended with {error.returncode}.")
    print(f"The trial '{known.name}' passed.")
