"""What the benchmarks share. Each bench_*.py has `rows()`, which yields a Row for each comparison."""

import os
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """In seconds. With a peer, `must` and `aim` are least ratios of its time to ours; without, most seconds."""

    job: str
    against: str = ""
    ours: float | None = None
    peer: float | None = None
    must: float | None = None
    aim: float | None = None
    note: str = ""
    skipped: str = ""

    def __str__(self):
        if self.skipped:
            return f"| {self.job} | {self.against} | | | | | skipped: {self.skipped} |"
        with_peer = self.peer is not None
        value = self.peer / self.ours if with_peer else self.ours
        met = [at is not None and (value >= at if with_peer else value <= at) for at in (self.must, self.aim)]
        verdict = "aim met" if met[1] else "must met" if met[0] else "" if self.must is None else "SHORT"
        targets = " / ".join(f"{at:.3g}x" if with_peer else _time(at) for at in (self.must, self.aim) if at is not None)
        peer, ratio = (
            (_time(self.peer), f"{value:,.0f}x" if value >= 100 else f"{value:.3g}x") if with_peer else ("", "")
        )
        cells = [
            self.job,
            self.against,
            _time(self.ours),
            peer,
            ratio,
            targets,
            "; ".join(filter(None, [verdict, self.note])),
        ]
        return f"| {' | '.join(cells)} |"


HEADING = "| Job | Against | Frisch | Peer | Ratio | Must / aim | |\n|---|---|---|---|---|---|---|"


def _time(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def timed(work, repeats=3):
    """The least time of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def data_file(name):
    """A file that cannot ship with the project, from the folder that FRISCH_BENCHMARK_DATA names; or None."""
    folder = os.environ.get("FRISCH_BENCHMARK_DATA")
    return path if folder and (path := Path(folder, name)).is_file() else None


def show(rows):
    print(HEADING)
    for row in rows:
        print(row, flush=True)
