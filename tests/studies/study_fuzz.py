"""Damaged files of every format, under a cap on memory and time: study_fuzz.py [EACH] [FIRST SEED] [SAMPLE ...].

EACH is the number of files to a format. Nothing writes sas7bdat, so give one as a further sample.
"""

import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.fuzzing import GOOD, fuzz
from support.sample_files import write_samples

# These have many samples, or much to go wrong.
SHARES = {".csv": 4, ".txt": 3, ".frisch": 8, ".mat": 3, ".sav": 2}

if __name__ == "__main__":
    each, first = (int(word) for word in [*sys.argv[1:3], *["500", "0"][len(sys.argv) - 1 :]])
    folder = Path(tempfile.mkdtemp())
    (samples := folder / "samples").mkdir()
    write_samples(samples)
    for path in sys.argv[3:]:
        shutil.copy(path, samples)
    formats = defaultdict(list)
    for path in sorted(samples.iterdir()):
        formats[path.suffix].append(path)
    total = Counter()
    for suffix, paths in sorted(formats.items()):
        n_seeds = -(-each * SHARES.get(suffix, 1) // len(paths))
        trials = list(fuzz(paths, range(first, first + n_seeds), folder))
        outcomes = Counter(trial.outcome for trial in trials)
        total += outcomes
        print(f"{suffix:<10}{len(trials):>7,}", dict(sorted(outcomes.items())), flush=True)
        for trial in trials:
            if trial.outcome not in GOOD:
                print(trial.file, trial.outcome, trial.detail[-600:], flush=True)
    print(f"{'all':<10}{total.total():>7,}", dict(total))
    if total.keys() - GOOD:
        sys.exit(f"The files that failed are in {folder}.")
    shutil.rmtree(folder)
