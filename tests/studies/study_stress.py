"""Thousands of random actions on the window, with the memory in use: study_stress.py [SEED] [ACTIONS].

It fails on a fault, a stale result, lost work, a goal never reached, or growth in memory over the second half.
"""

import ctypes
import faulthandler
import gc
import os
import platform
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from frisch_gui.app import set_up

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.monkey import Monkey

ROUND = 500
# The first half loads the libraries and fills their caches.
MAX_GROWTH = {"MB": 1.1, "objects": 1.03, "widgets": 1.1}


def in_use(monkey):
    assert monkey.rest() == 0, "Data that were closed are still held"
    # glibc keeps freed memory for reuse, so that the process would seem as large as at its peak.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    return {
        "MB": round(psutil.Process().memory_info().rss / 1e6),
        "objects": len(gc.get_objects()),
        "widgets": len(QApplication.allWidgets()),
        "modules": len(sys.modules),
    }


def study(seed, actions, folder):
    monkey = Monkey(seed, folder)
    monkey.reach_the_rest()
    assert not monkey.missing, monkey.missing
    uses = []
    for done in range(ROUND, actions + 1, ROUND):
        faulthandler.dump_traceback_later(600, exit=True)
        monkey.run(ROUND, in_one_window=True)
        uses.append(in_use(monkey))
        print(f"{done} actions: {uses[-1]}", flush=True)
    monkey.driver.close()
    totals = Counter()
    for (kind, _), times in monkey.reached.items():
        totals[kind] += times
    print(f"{monkey.actions} actions in all, which reached {dict(totals)}")
    middle = uses[(len(uses) - 1) // 2]
    grown = [what for what, most in MAX_GROWTH.items() if uses[-1][what] > most * middle[what]]
    assert not grown, f"Growth in {grown}"


if __name__ == "__main__":
    seed, actions = (int(word) for word in [*sys.argv[1:], *["0", "10000"][len(sys.argv) - 1 :]])
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FRISCH_HOME"] = home
        set_up(QApplication([]))
        study(seed, actions, Path(home))
