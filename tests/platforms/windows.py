"""The tests and the installer of Windows, under Wine."""

from platforms.wine import Wine


def run_tests(*pytest_arguments):
    """Run the tests under Wine."""
    with Wine("developer").running() as wine:
        source = wine.prepare_source()
        wine.run_py("test", "--version")
        wine.add_stand_ins(source / ".venv/Lib/site-packages/PySide6")
        wine.run_py("test", *pytest_arguments)


def try_installer():
    """Build the installer under Wine, and install, use and remove it in a Wine that has no Python."""
