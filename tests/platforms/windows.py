"""The tests on Windows, as far as Wine stands for it."""

import shutil

from platforms.wine import Wine

END_A_HUNG_TEST = "-o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true"


def run_tests(*pytest_arguments):
    """Run the tests under Wine."""
    with Wine("developer").running() as wine:
        source = wine.prepare_source()
        wine.run_py("test", "--version")
        wine.add_stand_ins(source / ".venv/Lib/site-packages/PySide6")
        fonts = wine.root.folder / "usr/share/fonts/truetype/liberation"
        for font in fonts.glob("LiberationSans-*"):
            shutil.copy(font, wine.drive / "windows/Fonts")
        wine.root.environment["PYTEST_ADDOPTS"] = END_A_HUNG_TEST
        wine.run_py("test", *pytest_arguments)
