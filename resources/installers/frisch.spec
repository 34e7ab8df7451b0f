"""PyInstaller's recipe: one folder with Python, the libraries, `frisch` and `frisch-gui`. On a Mac, also Frisch.app."""

import os
import re
import sys
from importlib import metadata
from pathlib import Path

from PIL import ImageQt
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import frisch_resources

IMPORTED_BY_NAME = [
    *collect_submodules("frisch", lambda name: name != "frisch.sklearn"),
    *collect_submodules("frisch_gui"),
    *collect_submodules("cvxpy", lambda name: ".tests" not in name),
    *collect_submodules("pyreadstat"),
    "scs._scs_direct",
    "matplotlib.backends.backend_svg",
]
# Libraries offer these, and Frisch never asks for them. SCS does without its 140 MB of MKL.
UNUSED_MODULES = [
    "scs._scs_mkl", "clarabel", "highspy", "osqp", "sklearn", "tkinter", "setuptools", "pyqtgraph.examples",
    "PIL._avif", "PySide6.QtNetwork", "PySide6.QtUiTools",
]
QT_PLUGINS = [
    "qxcb", "qwayland", "qwindows", "qcocoa", "qoffscreen", "xdg-shell", "bradient", "qxdgdesktopportal",
    "composeplatforminputcontextplugin", "ibusplatforminputcontextplugin", "qsvg", "qsvgicon",
]
UNUSED_FILES = re.compile(r"translations|opengl32sw|Qt6(Egl|Network|WlShell)|sample_data|direct_url")


def is_wanted(entry):
    path = Path(entry[0])
    if path.parts[0] == "PySide6" and "plugins" in path.parts:
        return path.stem.removeprefix("lib") in QT_PLUGINS
    return not UNUSED_FILES.search(entry[0])


def drawn_icon():
    reader = QImageReader(str(frisch_resources.FOLDER / "icon.svg"))
    reader.setScaledSize(QSize(512, 512))
    path = Path(workpath, "frisch.icns" if sys.platform == "darwin" else "frisch.ico")
    ImageQt.fromqimage(reader.read()).save(path)
    return str(path)


# A Python from conda keeps the libraries of its own modules here, and PyInstaller looks for them on the PATH.
os.environ["PATH"] += os.pathsep + str(Path(sys.base_prefix, "Library", "bin"))

analysis = Analysis(
    ["launch.py"],
    hiddenimports=IMPORTED_BY_NAME,
    excludes=UNUSED_MODULES,
    # The metadata hold our version, and each library's licence.
    datas=collect_data_files("frisch_resources") + copy_metadata("frisch-gui", recursive=True),
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    # Kept as files, the modules are stored once for both programs.
    noarchive=True,
)
if sys.platform == "linux":
    # The package depends on these, so that they get the system's updates.
    analysis.exclude_system_libraries()

icon = None if sys.platform == "linux" else drawn_icon()
programs = [
    EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in {"frisch": True, "frisch-gui": False}.items()
]
folder = COLLECT(*programs, list(filter(is_wanted, analysis.binaries + analysis.datas)), name="frisch", upx=False)

if sys.platform == "darwin":
    project_type = {"CFBundleTypeName": "Frisch project", "CFBundleTypeExtensions": ["frisch"], "CFBundleTypeRole": "Editor"}
    BUNDLE(
        folder,
        name="Frisch.app",
        icon=icon,
        version=metadata.version("frisch-gui"),
        info_plist={"CFBundleExecutable": "frisch-gui", "LSBackgroundOnly": False, "CFBundleDocumentTypes": [project_type]},
    )
