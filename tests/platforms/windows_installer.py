"""The Windows installer, under Wine."""

import runpy
import shutil
import subprocess
import time
from functools import partial

from platforms import installed
from platforms.host import CHECKOUT, require
from platforms.screen import virtual_screen
from platforms.wine import STAND_INS, Wine

HOME = "users/root"
PROGRAM = f"{HOME}/AppData/Local/Programs/Frisch"
MENU_ENTRY = f"{HOME}/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Frisch.lnk"
EARLIER_PATH = r"%USERPROFILE%\bin;C:\Other tools"


def try_installer():
    """Build the installer under Wine, and install, use and remove it in a Wine that has no Python."""
    require(makensis="nsis")
    with Wine("developer").running() as builder:
        source = builder.prepare_source()
        builder.run_py("bundle", "--help")
        builder.add_stand_ins(source / "dist/venv/Lib/site-packages/PySide6")
        builder.run_py("bundle", "--folder")
    assert not [path for path in (source / "dist/frisch").rglob("*.dll") if path.name in STAND_INS]
    # NSIS for Windows is a 32-bit program, which this Wine cannot run.
    recipe = runpy.run_path(CHECKOUT / "resources/installers/build.py")
    installer = shutil.copy(recipe["windows_installer"](source / "dist"), CHECKOUT / "dist")
    print(f"Built {installer}", flush=True)
    use(installer, builder.drive)


def use(installer, builders_drive):
    user = Wine("user")
    shutil.rmtree(user.drive.parent, ignore_errors=True)
    with virtual_screen() as screen:
        user.root.environment["DISPLAY"] = screen.display
        with user.running():
            shutil.copy(installer, user.drive / "setup.exe")
            set_path(user, EARLIER_PATH)
            user.output(r"C:\setup.exe", "/S")
            assert (user.drive / MENU_ENTRY).exists()
            assert path_of(user).startswith(f"{EARLIER_PATH};")
            user.add_stand_ins(user.drive / PROGRAM / "_internal/PySide6")
        shutil.copy(builders_drive / "Python/ucrtbase.dll", user.drive / "windows/system32")

        with user.running():
            installed.write_files(user.drive / "files")
            installed.check_command(partial(user.output, "frisch"), user.drive / "files", "C:/files")
            # Windows merges the user's types of file with the machine's, and Wine reads only the machine's.
            user.output("reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f")
            assert not user.start("start", rf"C:\files\{installed.PROJECT}", stdout=subprocess.DEVNULL).wait()
            installed.check_window(screen)
            assert user.start(r"C:\setup.exe", "/S").wait(), "The installer replaced a running Frisch."

        with user.running():
            uninstall(user)
            assert path_of(user) == EARLIER_PATH
            assert not (user.drive / MENU_ENTRY).exists()
            too_long = ";".join(rf"C:\Tool {number}" for number in range(900))
            set_path(user, too_long)
            user.output(r"C:\setup.exe", "/S")
            uninstall(user)
            assert path_of(user) == too_long


def uninstall(wine):
    """The uninstaller returns at once, and leaves the work to a copy of itself."""
    wine.output(f"C:/{PROGRAM}/uninstall-frisch.exe", "/S")
    for _ in range(120):
        if "Un" not in wine.output("tasklist"):
            break
        time.sleep(1)
    assert not (wine.drive / PROGRAM).exists()
    assert "Frisch" not in wine.output("reg", "query", r"HKCU\Software\Classes", "/s")


def set_path(wine, value):
    wine.output("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", value, "/f")


def path_of(wine):
    return wine.output("reg", "query", r"HKCU\Environment", "/v", "Path").split("REG_EXPAND_SZ")[1].strip()
