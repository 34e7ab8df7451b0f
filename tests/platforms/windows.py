"""The tests on Windows, as far as Wine stands for it."""

from platforms.wine import Wine


def run_tests(*pytest_arguments):
    """Run the tests under Wine."""
    with Wine("developer").running() as wine:
        source = wine.prepare_source()
        wine.run_py("test", "--version")
        wine.add_stand_ins(source / ".venv/Lib/site-packages/PySide6")
        wine.run_py("test", *pytest_arguments)
