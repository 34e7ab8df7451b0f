"""Wine 10 in a Debian 13 of its own, with Python for Windows and a copy of the source."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

from platforms.host import WORK, conda_python, copy_checkout
from platforms.root import Root

WINE = "/usr/lib/wine/wine64"
SERVER = "/usr/lib/wine/wineserver"
PIP_SETTINGS = ("PIP_CERT", "PIP_INDEX_URL")
# Windows has these libraries, and Wine lacks them or a part of them. Qt carries on if their functions fail.
STAND_INS = {"icuuc.dll": "Qt6Core.dll", "mscms.dll": "plugins/platforms/qwindows.dll"}


class Wine:
    """One Windows, with a drive C: of its own."""

    def __init__(self, name):
        self.root = Root(WORK / "wine", "trixie")
        if not (self.root.folder / SERVER[1:]).exists():
            self.root.install("wine", "wine64", "gcc-mingw-w64-x86-64-win32", "fonts-liberation")
        self.prefix = f"/root/{name}"
        self.drive = self.root.folder / self.prefix[1:] / "drive_c"
        self.root.environment |= {name: os.environ[name] for name in PIP_SETTINGS if name in os.environ}
        self.root.environment |= {
            "WINEPREFIX": self.prefix,
            "WINEDEBUG": "-all",
            # Wine's own C library lacks the complex functions that NumPy calls. Python brings Microsoft's.
            "WINEDLLOVERRIDES": "ucrtbase,mscms=n,b;winedbg.exe=",
            "XDG_RUNTIME_DIR": "/tmp",
        }

    @contextmanager
    def running(self):
        """Wine's services outlive a command, and would hold its pipes open if it had started them."""
        self.drive.parent.mkdir(exist_ok=True)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.root.start(SERVER, "--persistent", **quiet).wait()
        self.root.start(WINE, "wineboot", **quiet).wait()
        try:
            yield self
        finally:
            self.root.start(SERVER, "--kill").wait()

    def output(self, *command):
        return self.root.output(WINE, *command)

    def start(self, *command, **options):
        return self.root.start(WINE, *command, **options)

    def prepare_source(self):
        conda_python(self.drive / "Python", "3.11", "--platform", "win-64")
        copy_checkout(self.drive / "Frisch source")
        return self.drive / "Frisch source"

    def run_py(self, *arguments):
        """Do what a user of Windows does with the source. Python under Wine needs pipes for its streams."""
        command = (r"C:\Python\python.exe", r"C:\Frisch source\run.py", *arguments)
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for line in process.stdout:
            print(line.decode(errors="replace"), end="", flush=True)
        if process.wait():
            sys.exit(f"run.py {arguments[0]} failed under Wine.")

    def add_stand_ins(self, qt_folder):
        """Build each missing library with the functions that Qt takes from it, all of which return nothing."""
        for library, user in STAND_INS.items():
            inside = f"/{(qt_folder / user).relative_to(self.root.folder)}"
            headers = self.root.output("x86_64-w64-mingw32-objdump", "-p", inside)
            imports = re.search(rf"DLL Name: {library}\n.*?\n(.*?)\n\n", headers, re.DOTALL | re.IGNORECASE)
            names = [line.split()[-1] for line in imports[1].splitlines()] if imports else []
            source = "".join(f"__declspec(dllexport) void *{name}(void) {{ return 0; }}\n" for name in names)
            (self.root.folder / "tmp/stand-in.c").write_text(source, "utf-8")
            target = f"{self.prefix}/drive_c/windows/system32/{library}"
            self.root.output("x86_64-w64-mingw32-gcc", "-shared", "-o", target, "/tmp/stand-in.c")
