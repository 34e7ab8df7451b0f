"""The machine that runs a trial: its folders and its tools."""

import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
WORK = CHECKOUT / "dist/trials"


def require(**packages):
    """Stop unless each program is on the PATH. Its value says which package holds it."""
    missing = [package for program, package in packages.items() if not shutil.which(program)]
    if missing:
        sys.exit(f"This trial needs {', '.join(missing)}.")


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def conda_python(folder, version, *options):
    require(micromamba="micromamba")
    if not folder.exists():
        run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", f"python={version}", "pip", *options)


def copy_checkout(target):
    """Copy the source as it stands. What an earlier trial installed there is kept."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, encoding="utf-8").split("\0")
    files = [name for name in names if (CHECKOUT / name).is_file()]
    for folder in {Path(name).parts[0] for name in files}:
        shutil.rmtree(target / folder, ignore_errors=True)
    for name in files:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, target / name)
