"""The tests at each end of the versions that pyproject.toml allows."""

import os
import sys
import tomllib

from platforms.host import CHECKOUT, WORK, conda_python, copy_checkout, run

# The copy is what is tried, whatever the caller's Python would import.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def at_the_lowest(*pytest_arguments):
    """Run the tests with the lowest declared version of every library."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["sklearn"]
    source = WORK / "lowest"
    copy_checkout(source)
    pins = source / "pins.txt"
    pins.write_text("\n".join(requirement.replace(">=", "==") for requirement in requirements), "utf-8")
    environment = {**ENVIRONMENT, "PIP_CONSTRAINT": pins.as_uri()}
    run(sys.executable, source / "run.py", "test", *pytest_arguments, env=environment)


def on_the_newest_python(*pytest_arguments):
    """Run the tests and mypy on Python 3.14, with the newest libraries."""
    python = WORK / "python-3.14"
    conda_python(python, "3.14")
    source = WORK / "newest"
    copy_checkout(source)
    run(python / "bin/python", source / "run.py", "test", *pytest_arguments, env=ENVIRONMENT)
    run(source / ".venv/bin/mypy", cwd=source, env=ENVIRONMENT)
