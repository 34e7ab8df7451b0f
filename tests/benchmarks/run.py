"""Print the speed table: `python3 run.py benchmark [NAME ...]` runs each bench_NAME.py, or all of them."""

import subprocess
import sys
from pathlib import Path

from harness import HEADING

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in FOLDER.glob("bench_*.py"))
    print(HEADING, flush=True)
    # A process each, so that none inherits another's memory, threads or warm caches.
    program = "import bench_{}\nfor row in bench_{}.rows(): print(row, flush=True)"
    codes = [subprocess.call([sys.executable, "-c", program.format(name, name)], cwd=FOLDER) for name in names]
    sys.exit(any(codes))
