"""Let an inner solver be cancelled without its own steps reaching the screen."""

from frisch.results import OnStep, Step


class Relay:
    """An `on_step` that passes steps on. `repeat` is another, for inner work, that sends the last of them again."""

    def __init__(self, on_step: OnStep, first: Step) -> None:
        self._on_step, self._last = on_step, first

    def __call__(self, step: Step) -> None:
        self._last = step
        self._on_step(step)

    def repeat(self, _: Step) -> None:
        self._on_step(self._last)


def repeating(step: Step, on_step: OnStep) -> OnStep:
    return Relay(on_step, step).repeat
