"""The views of a page's charts. Each is made and drawn only when it is wanted."""

import time
from collections.abc import Iterator, Mapping, Sequence

from PySide6.QtCore import QObject, QRect, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from frisch.results.charts import Chart
from frisch_gui.document.jobs import AFTER_PAINT_MS
from frisch_gui.views.plots.view import ChartView

# Charts are drawn for this many seconds at a time; those of many variables, one at a time.
TURN_SECONDS = 0.012
MANY_NAMES = 100


class _Views(Mapping[str, ChartView]):
    """The view of each chart, by its key. To ask for one draws it."""

    def __init__(self, page: QWidget, figures: "Figures") -> None:
        self.charts: dict[str, Chart] = {}
        self.places: Mapping[str, QRect] = {}
        self.made: dict[str, ChartView] = {}
        self.spare: list[ChartView] = []
        self._page = page
        self._figures = figures

    def __getitem__(self, key: str) -> ChartView:
        chart = self.charts[key]
        if key not in self.made:
            self.made[key] = self.spare.pop() if self.spare else self._new_view()
        view = self.made[key]
        view.setGeometry(self.places[key])
        if view.chart is not chart:
            view.show_chart(chart)
        view.show()
        return view

    def __contains__(self, key: object) -> bool:
        return key in self.charts

    def __iter__(self) -> Iterator[str]:
        return iter(self.charts)

    def __len__(self) -> int:
        return len(self.charts)

    def _new_view(self) -> ChartView:
        view = ChartView(self._page)
        view.picked.connect(self._figures.picked)
        view.dragged.connect(self._figures.dragged)
        view.rule_moved.connect(self._figures.rule_moved)
        view.save_requested.connect(self._figures.save_requested)
        return view


class Figures(QObject):
    """A page's charts, with the signals of all their views."""

    picked = Signal(str, float, float)
    dragged = Signal(str, float, float)
    rule_moved = Signal(str, float)
    save_requested = Signal(object)
    painted = Signal()

    def __init__(self, page: QWidget) -> None:
        super().__init__(page)
        self.charts: Sequence[Chart] = ()
        self.views = _Views(page, self)
        self._waiting: list[str] = []
        self._next_turn = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._next_turn.timeout.connect(self._draw)
        self._after_paint = QTimer(self, singleShot=True, interval=AFTER_PAINT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._after_paint.timeout.connect(self.painted)

    @property
    def drawing(self) -> bool:
        return bool(self._waiting)

    def set_charts(self, charts: Sequence[Chart]) -> None:
        self.charts = charts
        self._waiting = []
        self.views.charts = {chart.key: chart for chart in charts}
        for key in self.views.made.keys() - self.views.charts.keys():
            view = self.views.made.pop(key)
            view.close_enlarged()
            view.hide()
            self.views.spare.append(view)

    def place(self, places: Mapping[str, QRect]) -> None:
        self.views.places = places
        for key, view in self.views.made.items():
            view.setGeometry(places[key])

    def draw_within(self, area: QRect) -> None:
        made = self.views.made
        wanted = [key for key, place in self.views.places.items() if place.intersects(area)]
        wanted += [key for key, view in made.items() if view.enlarged and key not in wanted]
        self._waiting = [key for key in wanted if key not in made or self._is_stale(key)]
        self._draw()

    def _is_stale(self, key: str) -> bool:
        return self.views.made[key].chart is not self.views.charts[key]

    def _draw(self) -> None:
        """Draw some charts in each turn of the event loop, so that the window answers while they are painted."""
        large = any(len(axis.names or ()) > MANY_NAMES for chart in self.charts for axis in (chart.x, chart.y))
        end = time.perf_counter() + (0 if large else TURN_SECONDS)
        while self._waiting:
            self.views[self._waiting.pop(0)].update()
            if time.perf_counter() > end:
                break
        if self._waiting:
            self._next_turn.start(AFTER_PAINT_MS if large else 0)
        else:
            self._after_paint.start()
