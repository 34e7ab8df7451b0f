import os
import shutil
import subprocess
import sys

import psutil
import pytest

from frisch import Cancelled
from frisch.base import second_process
from frisch.base.steps import ignore_step
from support import mishaps
from support.sample_files import TESTS


def call(work, on_step=ignore_step, max_seconds=60, max_bytes=1e9):
    return second_process.call(work, on_step, max_seconds, max_bytes)


def test_the_process_is_kept_and_replaced_once_it_has_gone():
    pid = call(mishaps.own_pid)
    assert call(mishaps.own_pid) == pid != os.getpid()
    psutil.Process(pid).kill()
    assert call(mishaps.own_pid) not in (pid, os.getpid())


@pytest.mark.parametrize(
    ("work", "limits", "words"),
    [
        (mishaps.crash, {}, "crashed"),
        (mishaps.stall, {"max_seconds": 0.3}, "no progress"),
        (mishaps.swell, {"max_bytes": 1.5e8}, "memory"),
    ],
)
def test_work_that_goes_wrong_is_stopped(work, limits, words):
    with pytest.raises(second_process.Stopped, match=words):
        call(work, **limits)


def test_long_work_goes_on_while_it_reports():
    assert call(mishaps.plod, max_seconds=1.2) == "done"


def test_cancelling_ends_the_process():
    processes = []

    def cancel(step):
        processes.append(psutil.Process(int(step.stage)))
        raise Cancelled

    with pytest.raises(Cancelled):
        call(mishaps.stall, cancel)
    assert psutil.wait_procs(processes, timeout=10)[1] == []


def test_where_no_python_can_be_started_the_work_is_done_here(monkeypatch, tmp_path):
    monkeypatch.setattr(second_process, "_kept", [])
    monkeypatch.setattr(sys, "executable", str(tmp_path / "none"))
    assert call(mishaps.own_pid) == os.getpid()


def test_the_work_is_done_here_if_the_program_started_never_answers(monkeypatch):
    second_process._end_all()
    start = subprocess.Popen
    host = [sys.executable, "-c", "import time; time.sleep(60)"]
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: start(host, **options))
    monkeypatch.setattr(second_process, "_START_SECONDS", 0.1)
    assert call(mishaps.own_pid, max_seconds=5) == os.getpid()


def test_a_script_is_not_run_again(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import frisch\nwith open('runs', 'a') as f: f.write('x')\nprint(frisch.read('kinds.rds').n_variables)", "utf-8"
    )
    command = [sys.executable, "-X", "dev", script]
    shutil.copy(TESTS / "files" / "kinds.rds", tmp_path)
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr, (tmp_path / "runs").read_text("utf-8")) == ("7\n", "", "x")
