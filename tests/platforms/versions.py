"""The tests at each end of the versions that pyproject.toml allows."""

import os
import sys
import tomllib

from platforms.host import CHECKOUT, WORK, conda_python, copy_checkout, run


def at_the_lowest(*pytest_arguments):
    """Run the tests with the lowest declared version of every library."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["sklearn"]
    source = WORK / "lowest"
    copy_checkout(source)
    pins = source / "pins.txt"
    pins.write_text("\n".join(requirement.replace(">=", "==") for requirement in requirements))
    environment = {**os.environ, "PIP_CONSTRAINT": pins.as_uri()}
    run(sys.executable, source / "run.py", "test", *pytest_arguments, env=environment)


def on_the_newest_python(*pytest_arguments):
    """Run the tests and mypy on Python 3.14, with the newest libraries."""
    python = WORK / "python-3.14"
    conda_python(python, "3.14")
    source = WORK / "newest"
    copy_checkout(source)
    run(python / "bin/python", source / "run.py", "test", *pytest_arguments)
    run(source / ".venv/bin/mypy", cwd=source)
