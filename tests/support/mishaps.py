"""Work for a second process, which must be able to import it."""

import faulthandler
import os
import time

from frisch.base.steps import Step


def own_pid(on_step):
    os.write(1, b"chatter")
    return os.getpid()


def crash(on_step):
    faulthandler._sigsegv()


def stall(on_step):
    on_step(Step(stage=str(os.getpid())))
    sum(range(10**15))


def plod(on_step):
    for _ in range(7):
        time.sleep(0.2)
        on_step(Step(stage="Plodding"))
    return "done"


def swell(on_step):
    held = b"x" * 200_000_000
    time.sleep(60)
    return held
