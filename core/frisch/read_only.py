"""A base for frozen dataclasses whose arrays must not change either."""

from dataclasses import dataclass, fields

import numpy as np

from frisch.arrays import frozen


@dataclass(frozen=True, eq=False)
class ReadOnly:
    def __post_init__(self) -> None:
        for entry in fields(self):
            if isinstance(value := getattr(self, entry.name), np.ndarray):
                object.__setattr__(self, entry.name, frozen(value))
