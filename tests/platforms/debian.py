"""The .deb, in a Debian that has no Python."""

import shutil
import sys
from functools import partial

from frisch.base.version import version
from platforms import installed
from platforms.host import CHECKOUT, WORK, run
from platforms.root import Root
from platforms.screen import virtual_screen


def try_package():
    """Build the .deb, and install, use and remove it in a bare Debian 12."""
    run(sys.executable, CHECKOUT / "run.py", "bundle")
    (package,) = (CHECKOUT / "dist").glob(f"frisch_{version()}_*.deb")
    use(package)


def use(package):
    shutil.rmtree(WORK / "debian", ignore_errors=True)
    root = Root(WORK / "debian", "bookworm")
    shutil.copy(package, root.folder / "tmp/frisch.deb")
    # A desktop has these two. `gio open` is what its file manager does on a double click.
    root.install("/tmp/frisch.deb", "desktop-file-utils", "libglib2.0-bin")
    assert not list(root.folder.glob("usr/bin/python*"))
    assert not root.output("desktop-file-validate", "/usr/share/applications/frisch.desktop")

    files = root.folder / "root/files"
    installed.write_files(files)
    installed.check_command(partial(root.output, "frisch"), files, "/root/files")
    with virtual_screen() as screen:
        root.environment["DISPLAY"] = screen.display
        root.start("gio", "open", f"/root/files/{installed.PROJECT}")
        installed.check_window(screen)

    root.output("apt-get", "purge", "-y", "frisch")
    left = list((root.folder / "usr").rglob("*frisch*"))
    assert not left, left
