"""Set Frisch up in .venv, then open its window or run its checks. Needs only Python 3.11 or later.

python3 run.py [FILE]                  open the window
python3 run.py test [PYTEST ARGS]      run the tests
python3 run.py benchmark [NAME ...]    print the speed table
python3 run.py cli ARGS                run the `frisch` command
python3 run.py bundle                  build this platform's installer in dist/
python3 run.py trial NAME              try an installer, Wine, or other versions of Python and the libraries
"""

import ctypes
import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
# A bundle takes in whatever it finds installed, so it is built apart from the tools for developers.
BUNDLE_VENV = ROOT / "dist/venv"
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
SCRIPTS = {"benchmark": "tests/benchmarks/run.py", "trial": "tests/platforms/run.py"}
NO_DISPLAY = 3

# What Qt loads on Linux, and the package that holds it for apt-get and for dnf.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
}


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Frisch needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    command, rest = (arguments[0] if arguments else ""), arguments[1:]
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    developing = command in ("test", "bundle", *SCRIPTS)
    can_draw = install_system_packages(qt=command != "cli")
    if developing and not can_draw:
        return 1
    if command == "bundle":
        install("[bundle]", BUNDLE_VENV)
        return python(str(ROOT / "resources/installers/build.py"), *rest, venv=BUNDLE_VENV)
    install("[dev]" if developing else "")
    if command == "test":
        return python("-m", "pytest", *(rest or ["-q", "-n", "auto", "--maxprocesses", "4"]), cwd=ROOT)
    if command in SCRIPTS:
        return python(str(ROOT / SCRIPTS[command]), *rest)
    if command == "cli":
        return python("-m", "frisch", *rest)
    status = python("-m", "frisch_gui", *arguments) if can_draw else NO_DISPLAY
    if status != NO_DISPLAY:
        return status
    data = command or "example:harman8"
    print(f"\n$ python3 run.py cli min-trace {data}\n", flush=True)
    return python("-m", "frisch", "min-trace", data)


def python(*arguments: str, cwd: "Path | None" = None, venv: Path = VENV) -> int:
    return subprocess.call([str(venv / PYTHON), *arguments], cwd=cwd)


def install(extras: str, venv: Path = VENV) -> None:
    """Install again only when the requirements have changed or the folder has moved."""
    stamp = venv / "installed.txt"
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if (venv / PYTHON).exists() and stamp.exists() and stamp.read_text() in (state + extras, state + "[dev]"):
        return
    print(f"Installing Frisch in {venv}. The first time takes a few minutes.", file=sys.stderr, flush=True)
    # An older wheel is better than a newer library that would have to be compiled.
    pip = [str(venv / PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary"]
    steps = ([sys.executable, "-m", "venv", str(venv)], [*pip, "--editable", f".{extras}"])
    if any(subprocess.call(step, cwd=ROOT, stdout=sys.stderr) for step in steps):
        sys.exit(
            "The installation failed, for the reason above. If that names a library that could not be found or built, "
            f"the library may have no release for Python {platform.python_version()} on {platform.system()} "
            f"({platform.machine()}); try an older Python. Installing also needs the internet and about 1 GB of disk."
        )
    stamp.write_text(state + extras)


def install_system_packages(qt: bool) -> bool:
    """Install what Linux lacks if we are root, or else print the command. Returns whether Qt has all that it needs."""
    if not sys.platform.startswith("linux"):
        return True
    missing = [library for library in LIBRARIES if qt and not loads(library)]
    lacks_venv = importlib.util.find_spec("ensurepip") is None
    if not missing and not lacks_venv:
        return True
    if shutil.which("apt-get"):
        packages = [LIBRARIES[library][0] for library in missing] + ["python3-venv"] * lacks_venv
        command = f"apt-get update -qq && apt-get install -y -qq --no-install-recommends {' '.join(packages)}"
    elif shutil.which("dnf") and missing:
        command = f"dnf install -y {' '.join(LIBRARIES[library][1] for library in missing)}"
    else:
        command = ""
    if command and os.geteuid() == 0:
        print(f"Installing system packages: {command}", file=sys.stderr, flush=True)
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        if not subprocess.call(command, shell=True, env=environment, stdout=subprocess.DEVNULL):
            return True
    needs = ", ".join(missing + ["Python's venv module"] * lacks_venv)
    advice = f"Run this, then try again:\n\n    sudo sh -c '{command}'\n" if command else f"Install these: {needs}."
    print(f"Frisch needs some system packages. {advice}", file=sys.stderr)
    if lacks_venv:
        sys.exit(1)
    return False


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
