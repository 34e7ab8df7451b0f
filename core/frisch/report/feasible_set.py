"""The noise variances that two or three variables allow, with the rank of the signal along the boundary.

Noise is measured as a share of each variance, so the frame stays still while an edit moves the set.
"""

import numpy as np

from frisch.arrays import Array, minus_diagonal
from frisch.certificates.witnesses import TOLERANCE, Problem
from frisch.dataset import Dataset
from frisch.health import health
from frisch.report.charts import Axis, Chart, Layer, Line, Points, Polygons

Turn = tuple[float, float]
"""Degrees around the vertical axis, and above the floor."""
TURN: Turn = (32.0, 20.0)
_SPOKES_TO_A_SIDE, _RINGS = 8, 6
# How far below zero the picture goes, as a share of a variance.
_DEEPEST = 1.5


def chart(data: Dataset, problem: Problem, noise: Array, turn: Turn = TURN) -> Chart:
    """`noise` is the standardised noise of the split to mark."""
    return _flat(data, problem, noise) if data.n_variables == 2 else _solid(data, problem, noise, turn)


def boundary(correlation: Array, directions: Array, origin: Array | float = 0.0) -> Array:
    """Where each ray from `origin` leaves the set. A ray's components are shares of the room along each axis."""
    inverse = np.linalg.inv(minus_diagonal(correlation, origin - TOLERANCE))
    rays = directions / inverse.diagonal().real
    roots = np.sqrt(rays)
    points: Array = origin + rays / np.linalg.eigvalsh(roots[..., None] * inverse * roots[..., None, :])[..., -1:]
    return points


def rank_one_point(correlation: Array) -> Array | None:
    """The noise, of any sign, at which three variables that all covary leave a signal of rank 1."""
    cycle = np.array([correlation[1, 2], correlation[2, 0], correlation[0, 1]])
    if np.abs(cycle).min() <= TOLERANCE or abs(np.angle(cycle.prod())) > TOLERANCE:
        return None
    point: Array = 1 - np.abs(cycle.prod() / cycle**2)
    return point


def _flat(data: Dataset, problem: Problem, noise: Array) -> Chart:
    along = np.linspace(0, 1, 65)
    directions = np.column_stack([along, 1 - along])
    edge = boundary(data.correlation, directions) * data.variances
    layers: list[Layer] = [Polygons(np.vstack([edge, [0, 0]])[None], label="rank 2", color="muted")]
    if problem == "shapiro":
        whole = boundary(data.correlation, directions, -_DEEPEST / 2) * data.variances
        layers.append(Line(*whole.T, dashed=True, label="with negative noise"))
    layers += [
        Line(*edge.T, label="rank 1"),
        Points(*(noise * data.variances)[:, None], shape="diamond", size=9, label="split shown", color="other"),
    ]
    x, y = (Axis(f"Noise variance of {name}") for name in data.names)
    caption = "Every point of the curve fits exactly, so the data cannot say how the noise is shared."
    return Chart("feasible", "Possible noise variances", x, y, layers, caption=caption if data.covariance[0, 1] else "")


def _solid(data: Dataset, problem: Problem, noise: Array, turn: Turn) -> Chart:
    r, tip = data.correlation, rank_one_point(data.correlation)
    full = 3 - health(data).n_relations
    room = boundary(r, np.eye(3)).diagonal()
    size = 1.0 if room.max() > 0.2 or problem == "shapiro" else max(2 * room.max(), 1e-6)
    around, above = np.radians(turn)
    right = [-np.sin(around), np.cos(around), 0]
    up = [-np.cos(around) * np.sin(above), -np.sin(around) * np.sin(above), np.cos(above)]
    projection = np.array([right, up]).T / size

    def flat(points: Array) -> Array:
        return np.atleast_2d(points @ projection).T

    sides = [np.linspace(np.eye(3)[k], np.eye(3)[k - 2], 4 * _SPOKES_TO_A_SIDE + 1) for k in range(3)]
    edges = boundary(r, np.array(sides))
    walls = np.concatenate([edges, np.zeros((3, 1, 3))], axis=1)
    layers: list[Layer] = [Polygons(walls @ projection, label=f"rank {full}: some noise is 0", color="muted")]
    frame = [size * np.eye(3), -0.1 * size * np.ones((1, 3))]
    if problem == "shapiro":
        origin = np.minimum(-0.3, np.zeros(3) if tip is None else tip - 0.2).clip(-_DEEPEST)
        beyond = _surface(r, tip, origin)
        beyond = beyond[(beyond.mean(axis=1) < 0).any(axis=1)]
        layers.append(Polygons(beyond @ projection, label="with negative noise", color="noise"))
        frame.append(beyond.reshape(-1, 3))
    layers.append(Polygons(_surface(r, tip, np.zeros(3)) @ projection, label=f"rank {max(full - 1, 1)}"))
    layers.append(Line(*flat(edges.reshape(-1, 3))))
    for axis in size * np.eye(3):
        layers.append(Line(*flat(np.array([0 * axis, axis])), color="data"))
    ends = [f"{name}: {size * variance:.3g}" for name, variance in zip(data.names, data.variances, strict=True)]
    layers.append(Points(*flat(size * np.eye(3)), size=3, texts=ends, color="data"))

    alone = [k for k in range(3) if not np.delete(data.covariance[k], k).any()]
    for k in alone:
        ridge = edges[(k + 1) % 3] + np.eye(3)[k]
        layers.append(Line(*flat(ridge), label="rank 1" * (k == alone[0]), color="accent"))
    caption = _caption(data, problem, tip, len(alone))
    if tip is not None and _allowed(tip, problem):
        layers.append(Points(*flat(tip.clip(-_DEEPEST)), size=14, label="rank 1", color="accent"))
    elif tip is not None:
        far = tip.clip(-_DEEPEST * size / 2)
        frame.append(far[None])
        layers.append(Line(*flat(np.array([far, far.clip(0)])), dashed=True, color="accent"))
        layers.append(Points(*flat(far), shape="cross", size=12, label="rank 1, not allowed", color="accent"))
    layers.append(Points(*flat(noise.clip(-_DEEPEST)), shape="diamond", size=7, label="split shown", color="other"))
    x, y = (
        Axis(hidden=True, limits=(min(places.min(), least) - 0.05, max(places.max(), most) + spare))
        for places, least, most, spare in zip(
            flat(np.vstack(frame)), (-0.7, -0.4), (0.7, 0.9), (0.3, 0.15), strict=True
        )
    )
    return Chart("feasible", "Possible noise variances", x, y, layers, caption=caption, equal_aspect=True)


def _surface(correlation: Array, tip: Array | None, origin: Array) -> Array:
    """The curved boundary as quadrilaterals, in rings around the point of rank 1, where it comes to a tip."""
    room = boundary(correlation, np.eye(3), origin).diagonal() - origin
    centre = np.ones(3) if tip is None else ((tip - origin) / room).clip(1e-9)
    rim = np.vstack([np.linspace(np.eye(3)[k], np.eye(3)[k - 2], _SPOKES_TO_A_SIDE, endpoint=False) for k in range(3)])
    rings = boundary(correlation, np.linspace(centre / centre.sum() + 0 * rim, rim, _RINGS + 1), origin)
    turned = np.roll(rings, 1, axis=1)
    return np.stack([rings[:-1], rings[1:], turned[1:], turned[:-1]], axis=2).reshape(-1, 4, 3)


def _allowed(noise: Array, problem: Problem) -> bool:
    return bool(noise.min() > {"shapiro": -np.inf, "frisch": -TOLERANCE, "dual": TOLERANCE}[problem])


def _caption(data: Dataset, problem: Problem, tip: Array | None, n_alone: int) -> str:
    if n_alone == 3:
        return "Nothing covaries, so the set is a box, and its far corner has rank 0."
    if n_alone:
        return "One variable covaries with neither other, so the rank is 1 all along the ridge where it is all noise."
    if tip is None:
        why = "one is 0" if np.abs(data.correlation).min() <= TOLERANCE else "their product is not positive"
        return f"The surface has no tip of rank 1: one factor cannot give these covariances, as {why}."
    values = ", ".join(f"{value:z.3g}" for value in tip.round(9) * data.variances)
    if _allowed(tip, problem):
        return f"The surface comes to a tip at noise variances {values}, and there one factor is enough."
    name = data.names[int(tip.argmin())]
    where = "on the wall" if tip.min() > -TOLERANCE else "beyond the wall"
    return f"The tip of rank 1, at noise variances {values}, lies {where} where {name} has no noise."
