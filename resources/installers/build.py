"""Build this platform's installer in dist/. `python3 run.py bundle` installs what this needs, and runs it."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DIST = ROOT / "dist"
PROGRAMS = ("frisch", "frisch-gui")
DESKTOP_PACKAGES = ["fonts-dejavu-core", "hicolor-icon-theme", "shared-mime-info"]
ABOUT = metadata.metadata("frisch-gui")


def main() -> None:
    tool, wrap = {
        "linux": ("dpkg-deb", debian_package),
        "win32": ("makensis", windows_installer),
        "darwin": ("hdiutil", disk_image),
    }[sys.platform]
    parser = argparse.ArgumentParser(prog="run.py bundle", description="Build this platform's installer in dist/.")
    parser.add_argument("--folder", action="store_true", help="stop at dist/frisch, a folder that runs where it lies")
    only_folder = parser.parse_args().folder
    if not only_folder and not shutil.which(tool):
        sys.exit(f"The installer is made with {tool}, which is not on the PATH. Install it, or pass --folder.")
    recipe: list[str | Path] = ["--distpath", DIST, "--workpath", DIST / "work", HERE / "frisch.spec"]
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN", *recipe)
    print(f"Built {DIST / 'frisch' if only_folder else wrap(DIST)}")


def debian_package(dist: Path) -> Path:
    tree = empty_folder(dist / "work/deb")
    shutil.copytree(dist / "frisch", tree / "usr/lib/frisch", symlinks=True, copy_function=os.link)
    shared = {
        "applications/frisch.desktop": HERE / "frisch.desktop",
        "mime/packages/frisch.xml": HERE / "frisch.xml",
        "icons/hicolor/scalable/apps/frisch.svg": ROOT / "resources/frisch_resources/icon.svg",
    }
    for name, source in shared.items():
        target = tree / "usr/share" / name
        target.parent.mkdir(parents=True)
        shutil.copy(source, target)
    (tree / "usr/bin").mkdir()
    for program in PROGRAMS:
        (tree / "usr/bin" / program).symlink_to(f"../lib/frisch/{program}")

    architecture = run("dpkg", "--print-architecture")
    fields = {
        "Package": "frisch",
        "Version": ABOUT["Version"],
        "Architecture": architecture,
        "Maintainer": "The Frisch developers",
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": run("du", "-sk", tree).split()[0],
        "Depends": ", ".join(system_packages(dist / "frisch") + DESKTOP_PACKAGES),
        "Recommends": "desktop-file-utils",
        "Description": ABOUT["Summary"],
    }
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text("".join(f"{name}: {value}\n" for name, value in fields.items()))
    run("chmod", "-R", "u+rwX,go=rX", tree)
    package = dist / f"frisch_{ABOUT['Version']}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", tree, package)
    return package


def system_packages(folder: Path) -> list[str]:
    """The packages that hold the libraries which the folder links to and lacks."""
    libraries = list(folder.rglob("*.so*"))
    headers = run("objdump", "-p", *libraries)
    lacking = set(re.findall(r"NEEDED +(\S+)", headers)) - {path.name for path in libraries}
    multiarch = sysconfig.get_config_var("MULTIARCH")
    try:
        owners = run("dpkg-query", "--search", *(f"*/{multiarch}/{name}" for name in lacking))
    except subprocess.CalledProcessError:
        sys.exit("The .deb depends on the libraries named above. Install the packages that hold them, and build again.")
    packages = {line.split(":")[0] for line in owners.splitlines()}
    # Python was built against this machine's C library, and may use anything in it.
    return sorted(packages - {"libc6"} | {f"libc6 (>= {platform.libc_ver()[1]})"})


def windows_installer(dist: Path) -> Path:
    installer = dist / f"Frisch-{ABOUT['Version']}-setup.exe"
    values = {
        "VERSION": ABOUT["Version"],
        "FOLDER": dist / "frisch",
        "ICON": dist / "work/frisch/frisch.ico",
        "INSTALLER": installer,
    }
    run("makensis", "-V2", *(f"-D{name}={value}" for name, value in values.items()), HERE / "frisch.nsi")
    return installer


def disk_image(dist: Path) -> Path:
    contents = empty_folder(dist / "work/image")
    run("ditto", dist / "Frisch.app", contents / "Frisch.app")
    (contents / "Applications").symlink_to("/Applications")
    image = dist / f"Frisch-{ABOUT['Version']}.dmg"
    run("hdiutil", "create", "-ov", "-volname", "Frisch", "-srcfolder", contents, "-format", "ULFO", image)
    return image


def empty_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def run(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


if __name__ == "__main__":
    main()
