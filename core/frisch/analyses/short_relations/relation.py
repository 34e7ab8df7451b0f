"""One relation: its coefficients, their errors, and how it is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from frisch.analyses.short_relations.residuals import Behaviour, behaviour
from frisch.analyses.short_relations.whitened import Whitened
from frisch.base.arrays import Array
from frisch.base.balance_text import written_name
from frisch.models.sampling_errors import Z_95
from frisch.solvers.balances.rounding import Z_999, round_candidates
from frisch.solvers.balances.search import Support, least_leaking

# Round coefficients, and a constant of 0, stand unless the data reject them at this level.
_LEVEL = 0.001


@dataclass(frozen=True)
class Term:
    """A term as it is written. The constant has no name, and a round number no `margin`, which is for 95%."""

    value: float
    name: str = ""
    margin: float | None = None

    @property
    def number(self) -> str:
        """The size. A round 1 before a name is left out."""
        is_implied = abs(self.value) == 1 and self.name and self.margin is None
        return "" if is_implied else f"{abs(self.value):.12g}"


Sides = tuple[list[Term], list[Term]]


@dataclass(frozen=True, eq=False)
class Relation:
    """`coefficients @ x` is `constant`, but for noise. `estimates` are the coefficients before any rounding."""

    kind: Literal["estimated", "round", "imposed", "identity"]
    coefficients: Array
    estimates: Array
    errors: Array
    constant: float
    sides: Sides
    residual: Behaviour
    p_value: float

    @property
    def support(self) -> Array:
        return np.flatnonzero(self.coefficients)

    def text(self) -> str:
        """Such as 'Feed = Product + 0.498·Vent − 3.1', which can be typed in again."""
        return " = ".join(side_text(side, [_term_text(term) for term in side]) for side in self.sides)


def side_text(terms: Sequence[Term], texts: Sequence[str]) -> str:
    """The texts of some terms, joined by their signs."""
    signed = "".join(f" {'−' if term.value < 0 else '+'} {text}" for term, text in zip(terms, texts, strict=True))
    return signed[3:] if terms[0].value >= 0 else "−" + signed[3:]


def _term_text(term: Term) -> str:
    return "·".join(filter(None, [term.number, term.name and written_name(term.name)]))


def found_relation(fit: Whitened, support: Support, rounds: bool) -> Relation:
    """The best relation among these variables. Its largest term sets the scale."""
    white = least_leaking(fit.signal, support)
    terms = np.abs(white / np.sqrt(fit.noise))
    lead = int((terms / terms.max()).round(9).argmax())
    estimates = white / white[lead] * (fit.units[lead] / fit.units) + 0.0
    whole = _round(fit, estimates) if rounds and len(support) > 1 else None
    if whole is not None:
        whole = whole * _sign(whole) + 0.0
        estimates = estimates * whole[lead] + 0.0
    free = [i for i in support if i != lead]
    root = fit.error_root(estimates, free)
    errors = np.zeros(len(white))
    errors[free] = np.hypot.reduce(root, axis=1, initial=0)
    p_value = fit.p_value(estimates, len(free))
    coefficients = estimates if whole is None else whole
    residual = behaviour(fit.data, coefficients)
    constant = float(coefficients @ fit.data.mean)
    error = residual.mean_error
    if whole is None:
        margin = Z_95 * float(np.hypot.reduce(fit.data.mean[free] @ root, initial=error))
        sides = _solved_sides(fit, estimates, errors, lead, error, margin)
        return Relation("estimated", estimates, estimates, errors, constant, sides, residual, p_value)
    if abs(constant) <= Z_999 * error:
        constant = 0.0
    sides = _balanced_sides(fit, whole, Term(_to_digits(constant, error), "", Z_95 * error if constant else None))
    return Relation("round", whole, estimates, errors, constant, sides, residual, p_value)


def imposed_relation(fit: Whitened, coefficients: Array, constant: float) -> Relation:
    errors = np.zeros(len(coefficients))
    sides = _balanced_sides(fit, coefficients, Term(constant))
    residual = behaviour(fit.data, coefficients)
    return Relation("imposed", coefficients, coefficients, errors, constant, sides, residual, np.nan)


def _balanced_sides(fit: Whitened, coefficients: Array, constant: Term) -> Sides:
    """The positive terms on the left, and the others on the right."""
    names = fit.data.names
    left = [Term(coefficients[i], names[i]) for i in np.flatnonzero(coefficients > 0)]
    right = [Term(-coefficients[i], names[i]) for i in np.flatnonzero(coefficients < 0)]
    if constant.value or not right:
        right.append(constant)
    return left or [Term(0)], right


def _solved_sides(fit: Whitened, estimates: Array, errors: Array, lead: int, mean_error: float, margin: float) -> Sides:
    """The `lead` alone on the left. The constant is that of the coefficients as written, so that the text balances."""
    names = fit.data.names
    written = estimates.copy()
    right = []
    for i in np.flatnonzero(errors):
        written[i] = _to_digits(estimates[i], errors[i])
        right.append(Term(-written[i], names[i], Z_95 * errors[i]))
    if fit.data.observations is not None:
        right.append(Term(_to_digits(float(written @ fit.data.mean), mean_error), "", margin))
    return [Term(1, names[lead])], right or [Term(0)]


def _to_digits(value: float, error: float) -> float:
    """Rounded to the digits that its standard error warrants."""
    digits = np.floor(np.log10(abs(value) or 1)) - np.floor(np.log10(error or 1e-300)) + 1
    return float(f"{value:.{int(np.clip(digits, 3, 10))}g}")


def _sign(coefficients: Array) -> int:
    """The sign that puts the fewer terms on the left, or else the first variable."""
    signs = np.sign(coefficients[coefficients != 0])
    is_one_sided = abs(signs.sum()) == len(signs)
    return int(signs[0] if is_one_sided or not signs.sum() else -np.sign(signs.sum()))


def _round(fit: Whitened, estimates: Array) -> Array | None:
    from scipy.special import chdtri

    support = np.flatnonzero(estimates)
    sizes = np.abs(estimates[support])
    if np.ptp(np.log10(sizes)) > 12:
        return None
    is_free = np.arange(len(support)) != sizes.argmin()
    relative_errors = np.zeros(len(support))
    root = fit.error_root(estimates, support[is_free].tolist())
    relative_errors[is_free] = np.linalg.norm(root / sizes[is_free, None], axis=1)
    for candidate in round_candidates(estimates[support], relative_errors):
        changes = candidate * (sizes.min() / np.abs(candidate).min()) - estimates[support]
        scores = np.linalg.lstsq(root / sizes[is_free, None], (changes / sizes)[is_free])[0]
        if scores @ scores <= chdtri(len(support) - 1, _LEVEL):
            whole = np.zeros(len(estimates))
            whole[support] = candidate
            return whole
    return None
