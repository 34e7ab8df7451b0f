"""The result of `short_relations`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from frisch.analyses.short_relations import charts, tables
from frisch.analyses.short_relations.relation import Relation
from frisch.analyses.short_relations.residuals import LOOSE, residual
from frisch.analyses.short_relations.typed import BalanceTest, Stated
from frisch.base.arrays import Array, frozen
from frisch.base.wording import count, listing
from frisch.data.model import FactorModel
from frisch.models.sampling_errors import Z_95
from frisch.results.charts import Chart
from frisch.results.result import Result
from frisch.results.rows import table_of_rows
from frisch.results.tables import Table

_MAX_QUOTED = 90
_PLURALS = {
    "holds": "hold",
    "nearly holds": "nearly hold",
    "has an offset": "have an offset",
    "drifts": "drift",
    "fails": "fail",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class ShortRelations(Result):
    """A basis of the relations among the signals, with few variables in each. Imposed ones lead, then the tightest.

    But for noise, `rows @ relations` is `constants`. `estimates` are the coefficients before rounding, with 95% limits
    `lower` and `upper`; the largest term of each relation sets its scale, and so has no error. `tests` has an entry for
    each balance that was stated. `model` obeys those that were imposed. The `derived` variables were computed from
    others. They are no part of the fit, and stand only in the identities, which come last.
    """

    title: ClassVar[str] = "Short relations"
    unlisted: ClassVar[tuple[str, ...]] = ("each", "stated", "residuals", "labels", "shown")

    rank: int
    tests: tuple[BalanceTest, ...]
    is_exact: bool
    derived: tuple[str, ...]
    each: tuple[Relation, ...] = field(repr=False)
    stated: tuple[Stated, ...] = field(repr=False)
    model: FactorModel = field(repr=False)

    @cached_property
    def relations(self) -> Array:
        """A column of coefficients for each relation, in the variables' units, with exact zeros."""
        return self._columns([relation.coefficients for relation in self.each])

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(relation.text() for relation in self.each)

    @property
    def constants(self) -> Array:
        return frozen(np.array([relation.constant for relation in self.each]))

    @property
    def kinds(self) -> tuple[str, ...]:
        """For each relation, "estimated", "round", "imposed" or "identity"."""
        return tuple(relation.kind for relation in self.each)

    @property
    def estimates(self) -> Array:
        return self._columns([relation.estimates for relation in self.each])

    @property
    def lower(self) -> Array:
        return self._columns([relation.estimates - Z_95 * relation.errors for relation in self.each])

    @property
    def upper(self) -> Array:
        return self._columns([relation.estimates + Z_95 * relation.errors for relation in self.each])

    @property
    def looseness(self) -> Array:
        """Each residual's standard deviation, over what it would be if the terms were unrelated."""
        return frozen(np.array([relation.residual.looseness for relation in self.each]))

    @property
    def unrelated(self) -> tuple[str, ...]:
        """The variables that no relation ties to another."""
        used = self.relations != 0
        is_tied = used[:, used.sum(axis=0) > 1].any(axis=1)
        return tuple(self.names[i] for i in np.flatnonzero(~is_tied))

    @cached_property
    def residuals(self) -> Array | None:
        """A column for each relation: its left side less its right, in each row. A gap in a term gives NaN."""
        if self.data.observations is None:
            return None
        found = np.empty((len(self.data.observations), len(self.each)), order="F")
        for j, relation in enumerate(self.each):
            found[:, j] = residual(self.data, relation.coefficients, relation.constant)
        return frozen(found)

    @property
    def labels(self) -> list[str]:
        return [f"R{j + 1}" for j in range(len(self.each))]

    @property
    def shown(self) -> int:
        """The position of the relation that is drawn in full."""
        return int(min(self.options["shown"], len(self.each))) - 1

    def verdict(self) -> str:
        return " ".join(filter(None, [self._tests_verdict(), self._search_verdict(), self._identities_verdict()]))

    def tables(self) -> Sequence[Table]:
        made = [tables.tests_table(self.tests)] if self.tests else []
        if not self.each:
            return made
        made.append(tables.relations_table(self.data, self.labels, self.texts, self.each, self.unrelated))
        made.append(tables.coefficients_table(self.names, self.labels, self.each))
        if self.residuals is not None:
            caption = "Each relation's left side less its right."
            made.append(table_of_rows("Residuals", self.data, self.labels, self.residuals, ".4g", caption))
        if "imposed" in self.kinds and self.data.observations is not None:
            caption = "The most likely values without noise. They obey the imposed balances exactly."
            values = self.model.denoise(self.data.observations)
            made.append(table_of_rows("Reconciled", self.data, self.names, values, ".6g", caption))
        return made

    def charts(self) -> Sequence[Chart]:
        made = []
        if self.each:
            made.append(charts.graph_chart(self.names, self.labels, self.each, self.shown))
            label = self.labels[self.shown]
            if self.residuals is None:
                made.append(charts.terms_chart(self.data, label, self.each[self.shown]))
            else:
                made.append(charts.residual_chart(self.data, "residual", label, self.residuals[:, self.shown]))
                if len(self.each) > 1:
                    made.append(charts.strips_chart(self.data, self.labels, self.residuals, self.shown))
        if self.data.observations is not None and not self.options["impose"]:
            made += charts.stated_charts(self.data, self.stated)
        return made

    def methods(self) -> str:
        matrix = self.data.estimate.kind.describe("correlation")
        text = (
            f"A model with {count(self.rank, 'common factor')} was fitted to the {matrix} matrix by maximum likelihood"
        )
        if n_imposed := self.kinds.count("imposed"):
            text += f", subject to {count(n_imposed, 'given linear balance')}"
        text += (
            ". A sparse basis of its relations was sought by randomised pivoting. A set of variables was taken to hold "
            "a relation if the signal left in their best combination was insignificant, or less than "
            f"{self.options['tolerance']:g} of its noise variance. Intervals are asymptotic. They allow for error in "
            "the noise variances, and take the choice of variables as given."
        )
        if self.derived:
            text += f" {listing(self.derived)} could be computed from other variables, and took no part in the fit."
        if "round" in self.kinds:
            text += " Coefficients were rounded where a chi-square test at the 0.1% level allowed it."
        if self.tests:
            text += " Stated balances were tested at the 1% level for signal in their residual, and for its mean."
        return text

    def _columns(self, vectors: list[Array]) -> Array:
        return frozen(np.array(vectors).reshape(-1, len(self.names)).T)

    def _tests_verdict(self) -> str:
        if len(self.tests) < 2:
            return "".join(f"Your balance {test.outcome}." for test in self.tests)
        outcomes = Counter(test.outcome for test in self.tests)
        parts = [f"{number} {outcome if number == 1 else _PLURALS[outcome]}" for outcome, number in outcomes.items()]
        return f"Of your {len(self.tests)} balances, {listing(parts)}."

    def _identities_verdict(self) -> str:
        texts = [each.text() for each in self.each if each.kind == "identity"]
        if len(texts) == 1 and len(texts[0]) <= _MAX_QUOTED / 2:
            return f"{texts[0]} is an identity, true even of the noise."
        return f"{listing(self.derived, 3)} can be computed exactly from the others." if texts else ""

    def _search_verdict(self) -> str:
        found = [j for j, each in enumerate(self.each) if each.kind in ("estimated", "round") and len(each.support) > 1]
        more = "other " if "imposed" in self.kinds else ""
        if not found:
            return f"No {more}relation was found among the {'measured ' if self.derived else ''}variables."
        sizes = [len(self.each[j].support) for j in found]
        span = str(min(sizes)) if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
        text = f"Found {count(len(found), more + 'relation')} of {span} variables"
        if n_round := self.kinds.count("round"):
            text += " with round coefficients" if n_round == len(found) else f", {n_round} with round coefficients"
        tight = [j for j in found if self.each[j].residual.looseness <= LOOSE]
        if not tight:
            return f"{text}, but none is tight enough to call a balance."
        sentences = [text if tight == found else f"{text}; {count(len(tight), 'is', 'are')} tight"]
        if len(first := self.texts[found[0]]) <= _MAX_QUOTED:
            sentences.append(f"It is {first}" if len(found) == 1 else f"The tightest is {first}")
        if drifting := [f"R{j + 1}" for j in tight if self.each[j].residual.drifts]:
            sentences.append(f"There is drift in {listing(drifting, 4)}")
        return ". ".join(sentences) + "."
