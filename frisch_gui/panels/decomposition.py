"""The split with the least signal."""

from frisch_gui.panels.base import Panel


class DecompositionPanel(Panel):
    analysis = "min_trace"


PANELS = (DecompositionPanel,)
