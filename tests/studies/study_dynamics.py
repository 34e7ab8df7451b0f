"""The accuracy of `dynamics` on simulated systems, and on real records.

    python tests/studies/study_dynamics.py [known | chosen | broken | real] [share of the runs] [seed]

Error is the size of the error in the frequency response over that of the response, in per cent. `real` needs dryer.dat
(DaISy, KU Leuven) in the folder that FRISCH_BENCHMARK_DATA names.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import frisch

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.harness import data_file
from support.systems import FREQUENCIES, STANDARD, WARM_UP, as_data, random_polynomial, random_system


def with_true_structure(system, rows, noisy_input):
    return frisch.dynamics(
        as_data(rows), order=system.order, delay=system.delays, noise_order=0, noisy_input=noisy_input
    )


def spread(errors):
    return f"{100 * np.median(errors):.1f} / {100 * np.percentile(errors, 95):.0f}"


def draws(seed, case, runs):
    return (np.random.default_rng([seed, case, run]) for run in range(max(round(runs), 2)))


def known(share, seed):
    print("| Case | Runs | Output error | Noisy input | Bound | Ratio to the bound |")
    cases = [(0, 1000, 200), (1, 500, 200), (1, 2000, 200), (1, 10000, 100), (2, 2000, 100)]
    for case, (n_inputs, length, runs) in enumerate(cases):
        ordinary, ours, bound = [], [], []
        for random in draws(seed, case, share * runs):
            system = random_system(random, n_inputs) if n_inputs else STANDARD
            rows, _ = system.record(length, random)
            ordinary.append(system.error(with_true_structure(system, rows, False)))
            ours.append(system.error(with_true_structure(system, rows, True)))
            bound.extend(system.efficient_errors(length, random))
        name = f"{n_inputs or 'standard'} inputs, {length:,} rows"
        ratio = np.median(ours) / np.median(bound)
        print(
            f"| {name} | {len(ours)} | {spread(ordinary)} | {spread(ours)} | {spread(bound)} | {ratio:.2f} |",
            flush=True,
        )


def open_loop(random, length=1000):
    system = random_system(random)
    return system, system.record(length, random)[0]


def coloured(random, length, variance):
    noise = lfilter([1], random_polynomial(random, 2, 0.9), random.normal(size=length + WARM_UP))[WARM_UP:]
    return noise * np.sqrt(variance) / noise.std()


def coloured_noise(random, on, exact_input=False):
    system = random_system(random)
    rows, clean = system.record(1000, random)
    rows[:, on] = clean[:, on] + coloured(random, 1000, system.noise[on])
    if exact_input:
        rows[:, 0] = clean[:, 0]
    return system, rows


def smoothed_input_noise(random):
    """A moving average of 2 to 6 samples, which no autoregression of low order is."""
    system = random_system(random)
    rows, clean = system.record(1000, random)
    width = random.integers(2, 7)
    noise = np.convolve(random.normal(size=999 + width), np.ones(width), "valid")
    rows[:, 0] = clean[:, 0] + noise * np.sqrt(system.noise[0] / width)
    return system, rows


def white_input(random):
    system = replace(random_system(random), source_zeros=np.ones((1, 1)), source_poles=np.ones((1, 1)))
    return system.with_noise_levels(random.uniform(0, 20, 2))


def white_noisy_input(random):
    system = white_input(random)
    return system, system.record(1000, random)[0]


def load_disturbance(random, system, is_coloured=False):
    """What would be the input's noise enters the system instead, and the input is exact."""
    inputs = system.clean_inputs(1000 + WARM_UP, random)
    load, noise = np.sqrt(system.noise)[:, None] * random.normal(size=(2, 1000 + WARM_UP))
    if is_coloured:
        load = coloured(random, 1000 + WARM_UP, system.noise[0])
    return system, np.column_stack([inputs[0], system.output(inputs + load) + noise])[WARM_UP:]


def feedback(random, noisy_input):
    """u(t) = r(t) - k y(t - 1), with the noisy y, and k half of what the small-gain theorem allows."""
    system = random_system(random)
    reference = system.clean_inputs(1000 + WARM_UP, random)[0]
    input_noise, noise = np.sqrt(system.noise)[:, None] * random.normal(size=(2, len(reference)))
    k = 0.5 * np.sign(system.b.sum()) / np.abs(system.response).max()
    loop = np.polynomial.polynomial.polyadd(system.a, np.append(0, k * system.b[0]))
    u = lfilter(system.a, loop, reference - lfilter([0, k], 1, noise))
    return system, np.column_stack([u + noisy_input * input_noise, system.output([u]) + noise])[WARM_UP:]


def two_inputs(random):
    system = random_system(random, 2)
    return system, system.record(2000, random)[0]


ASSUMPTIONS_HOLD = {
    "Random": (open_loop, 200),
    "Standard": (lambda random: (STANDARD, STANDARD.record(1000, random)[0]), 50),
    "Random, 5,000 rows": (lambda random: open_loop(random, 5000), 40),
    "Two inputs, 2,000 rows": (two_inputs, 25),
}
BROKEN = {
    "Coloured output noise": (lambda random: coloured_noise(random, 1), 50),
    "The same, exact input": (lambda random: coloured_noise(random, 1, exact_input=True), 50),
    "White noisy input": (white_noisy_input, 50),
    "White exact input, load disturbance": (lambda random: load_disturbance(random, white_input(random)), 50),
    "Coloured exact input, load disturbance": (lambda random: load_disturbance(random, random_system(random)), 50),
    "Feedback, exact input": (lambda random: feedback(random, False), 50),
    "Feedback, noisy input": (lambda random: feedback(random, True), 50),
    "Coloured input noise": (lambda random: coloured_noise(random, 0), 50),
    "Smoothed input noise": (smoothed_input_noise, 50),
    "Exact input, coloured load disturbance": (
        lambda random: load_disturbance(random, random_system(random), True),
        50,
    ),
}


def compare(cases, share, seed):
    """Much worse is an error above twice that of output error, which is given the true structure, plus 2 points."""
    print("| Case | Runs | Default | Output error | Much worse | Delay right | Band covers | Its width | Findings |")
    for case, (name, (draw, runs)) in enumerate(cases.items()):
        scores = []
        findings = Counter()
        for random in draws(seed, case, share * runs):
            system, rows = draw(random)
            result = frisch.dynamics(as_data(rows))
            _, low, high = result.gain(FREQUENCIES)
            covers = np.mean((low <= np.abs(system.response)) & (np.abs(system.response) <= high))
            right = np.mean(np.equal(result.delays, system.delays))
            width = np.median(high - low) / np.sqrt(np.mean(np.abs(system.response) ** 2))
            ordinary = system.error(with_true_structure(system, rows, False))
            scores.append((system.error(result), ordinary, right, covers, width))
            findings[result.finding] += 1
        ours, ordinary, right, covers, width = np.array(scores).T
        worse = np.count_nonzero(ours > 2 * ordinary + 0.02)
        cells = [name, len(ours), spread(ours), spread(ordinary), worse, f"{right.mean():.1%}", f"{covers.mean():.1%}"]
        print("|", " | ".join(map(str, [*cells, f"{np.median(width):.2f}", dict(findings)])), "|", flush=True)


def real(share, seed):
    """The fit on the later rows, simulated from the recorded input, after white noise on the training input."""
    records = {"Gas furnace": (frisch.example("gas_furnace").observations, 200)}
    if path := data_file("dryer.dat"):
        records["Hair dryer"] = np.loadtxt(path), 500
    print("| Record | Model | As recorded | 10 dB | 3 dB |")
    for name, (rows, cut) in records.items():
        for model, options in {"Default": {}, "Output error": {"noisy_input": False, "noise_order": 0}}.items():
            medians = []
            for decibels, runs in ((np.inf, 2), (10, 21 * share), (3, 21 * share)):
                fits = []
                for random in draws(seed, 0, runs):
                    training = rows[:cut].copy()
                    training[:, 0] += training[:, 0].std() * 10 ** (-decibels / 20) * random.normal(size=cut)
                    error = rows[:, 1] - frisch.dynamics(as_data(training), **options).simulate(rows[:, 0])
                    fits.append(100 * (1 - error[cut:].std() / rows[cut:, 1].std()))
                medians.append(f"{np.median(fits):.1f}")
            print("|", " | ".join([name, model, *medians]), "|", flush=True)


STUDIES = {
    "known": known,
    "chosen": lambda share, seed: compare(ASSUMPTIONS_HOLD, share, seed),
    "broken": lambda share, seed: compare(BROKEN, share, seed + 1),
    "real": real,
}

if __name__ == "__main__":
    share = float(sys.argv[2]) if len(sys.argv) > 2 else 1
    seed = int(sys.argv[3]) if len(sys.argv) > 3 else 1000
    for study in sys.argv[1:2] or STUDIES:
        STUDIES[study](share, seed)
