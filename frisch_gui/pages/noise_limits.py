"""The controls that choose the regressors, and say what is known of their noise."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from frisch.analyses.coefficient_bounds.thresholds import decimals, reliability_text
from frisch_gui.views.fields import SLIDER_STEPS, number_or_text
from frisch_gui.widgets.basic import button, column, plain_label, row, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
NAME, EXACT, NOISE = range(3)
KINDS = {
    "reliabilities": "a reliability",
    "noise_deviations": "a standard deviation",
    "instruments": "a second measurement",
}
_HEADINGS = {"reliabilities": "Reliability", "noise_deviations": "Noise SD", "instruments": "Measure"}
_PREFIXES = {"reliabilities": "", "noise_deviations": "SD ", "instruments": ""}
_MEANING = (
    "Reliability is the share of a variable's variance that is signal and not noise. 1 means exact; 0 assumes nothing."
)


def _text(value: Any) -> str:
    """What could not be read as a number stays as it was typed, for the analysis to name."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, int | float) else str(value)


class CommonReliability(QWidget):
    """`edited` carries the user's choice, or None to go back to the suggested one."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._low = 0.0
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(SLIDER_STEPS)
        self.slider.setPageStep(SLIDER_STEPS // 10)
        self.line = QLineEdit(placeholderText="suggested")
        self.line.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 9)
        for control in (self.slider, self.line):
            control.setAccessibleName("Least reliability of the regressors")
        self.slider.valueChanged.connect(lambda step: self.choose(self._low + (1 - self._low) * step / SLIDER_STEPS))
        self.line.editingFinished.connect(self._read)
        suggest = button("Suggest", lambda: self.edited.emit(None), "The least reliability that gives useful limits.")
        nothing = button("Assume nothing", lambda: self.edited.emit(0.0), "Let the regressors hold any noise.")
        label = plain_label("Reliability of the others, at least")
        self.setLayout(column(label, row(self.slider, self.line), row(suggest, nothing), spacing=3))
        self.setToolTip(tooltip(_MEANING))

    def choose(self, reliability: float) -> None:
        reliability = min(max(reliability, 0.0), 1.0)
        self.edited.emit(float(reliability_text(round(reliability, decimals(self._low)))))

    def show_range(self, low: float) -> None:
        """The slider covers the range in which the limits change."""
        self._low = low

    def show_reliability(self, reliability: Any) -> None:
        if not self.line.isModified():
            self.line.setText(_text(reliability))
        if isinstance(reliability, int | float) and not self.slider.isSliderDown():
            position = min(max((reliability - self._low) / (1 - self._low), 0), 1) * SLIDER_STEPS
            # Rounding the value must not undo a press of an arrow key.
            if abs(position - self.slider.value()) > 0.6 * SLIDER_STEPS * 10.0 ** -decimals(self._low) / (
                1 - self._low
            ):
                with QSignalBlocker(self.slider):
                    self.slider.setValue(round(position))

    def _read(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self.edited.emit(number_or_text(text) if (text := self.line.text().strip()) else None)


class _Settings(QAbstractTableModel):
    """`kind` is the option that typing in the last column sets."""

    edited = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.names: Sequence[str] = ()
        self.columns: Sequence[str] = ()
        self.chosen: Collection[str] = ()
        self.exact: list[str] = []
        self.dummies: Collection[str] = ()
        self.known: dict[str, dict[str, Any]] = {option: {} for option in KINDS}
        self.kind = "reliabilities"
        self.common = 0.0

    def set_kind(self, kind: str) -> None:
        self.kind = kind
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, NOISE, NOISE)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: Index | None = None) -> int:
        return 3

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return (
            ("Regressor", "Exact", _HEADINGS[self.kind])[section] if role == Role.DisplayRole and section < 3 else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.column() != NAME and self.names[index.row()] not in self.chosen:
            return Qt.ItemFlag.NoItemFlags
        extra = Qt.ItemFlag.ItemIsEditable if index.column() == NOISE else Qt.ItemFlag.ItemIsUserCheckable
        return super().flags(index) | extra

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.row()]
        place = index.column()
        if role == Role.ToolTipRole:
            return tooltip(name if place == NAME else f"{self._own(name)}\n{_MEANING}".strip())
        if place == NAME and role == Role.DisplayRole:
            return name
        if place == NAME and role == Role.CheckStateRole:
            return _tick(name in self.chosen)
        if name not in self.chosen:
            return None
        if place == EXACT and role == Role.CheckStateRole:
            return _tick(self._is_exact(name))
        if place == NOISE and role == Role.DisplayRole:
            return "" if self._is_exact(name) else self._own(name) or _text(self.common or "?")
        if place == NOISE and role == Role.EditRole:
            return _text(self.known[self.kind].get(name))
        if place == NOISE and role == Role.ForegroundRole and not self._own(name):
            return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        name = self.names[index.row()]
        ticked = role == Role.CheckStateRole and Qt.CheckState(value) == Qt.CheckState.Checked
        if index.column() == NAME:
            self.edited.emit(self._with_regressor(name, ticked))
            return True
        if index.column() == NOISE and value == self.data(index, Role.EditRole):
            return False
        # A regressor has one setting at a time.
        exact = [other for other in self.exact if other != name]
        known = {option: _without(values, name) for option, values in self.known.items()}
        if ticked:
            exact.append(name)
        elif index.column() == EXACT:
            # To name a dummy, even with no value, stops it from being exact.
            known["reliabilities"][name] = None
        elif value.strip():
            known[self.kind][name] = value if self.kind == "instruments" else number_or_text(value.strip())
        self.edited.emit({"exact": exact} | {option: values or None for option, values in known.items()})
        return True

    def _with_regressor(self, name: str, used: bool) -> dict[str, Any]:
        wanted = {*self.chosen, name} if used else set(self.chosen) - {name}
        changes: dict[str, Any] = {"regressors": [other for other in self.names if other in wanted]}
        if used:
            pairs = self.known["instruments"].items()
            changes["instruments"] = {key: value for key, value in pairs if value not in (name, [name])} or None
        return changes

    def _is_exact(self, name: str) -> bool:
        return name in self.exact or name in self.dummies

    def _own(self, name: str) -> str:
        settings = ((option, values.get(name)) for option, values in self.known.items())
        return ", ".join(_PREFIXES[option] + _text(value) for option, value in settings if value is not None)


def _tick(ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


def _without(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {other: value for other, value in values.items() if other != name}


class _NoiseEditor(QStyledItemDelegate):
    """A number is typed, and an instrument is chosen from the columns."""

    def __init__(self, settings: _Settings) -> None:
        super().__init__(settings)
        self._settings = settings

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if self._settings.kind != "instruments":
            return super().createEditor(parent, option, index)
        box = QComboBox(parent)
        box.setAccessibleName("Second measurement")
        box.addItems(["", *(name for name in self._settings.columns if name != self._settings.names[index.row()])])
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 30)
        box.activated.connect(lambda: self._take(box))
        return box

    def _take(self, box: QComboBox) -> None:
        self.commitData.emit(box)
        self.closeEditor.emit(box)


class RegressorTable(QTableView):
    """A row for each variable that could be a regressor. `edited` carries the changed options."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.settings = _Settings(self)
        self.setModel(self.settings)
        self.setItemDelegateForColumn(NOISE, _NoiseEditor(self.settings))
        self.settings.edited.connect(self.edited)
        self.setAccessibleName("Regressors, and the noise of each")
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(self.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        for place, text in ((EXACT, "Exact"), (NOISE, "Reliability")):
            header.resizeSection(place, self.fontMetrics().horizontalAdvance(text) + 7)
        self.clicked.connect(self._edit_noise)

    def show_settings(self, names: Sequence[str], chosen: Collection[str], options: Mapping[str, Any]) -> None:
        settings = self.settings
        if names != settings.names:
            settings.beginResetModel()
            settings.names = names
            settings.endResetModel()
            rows = min(max(len(names), 1), 8) * self.verticalHeader().defaultSectionSize()
            self.setFixedHeight(rows + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth())
        settings.chosen = chosen
        settings.exact = list(options["exact"])
        settings.known = {kind: dict(options[kind]) if isinstance(options[kind], dict) else {} for kind in KINDS}
        settings.dummies = set(settings.dummies).difference(*settings.known.values())
        self.viewport().update()

    def show_common(self, reliability: float, dummies: Collection[str] | None = None) -> None:
        """The reliability is shown faintly wherever a regressor has no setting of its own."""
        self.settings.common = reliability
        if dummies is not None:
            self.settings.dummies = dummies
        self.viewport().update()

    def _edit_noise(self, index: Index) -> None:
        if index.flags() & Qt.ItemFlag.ItemIsEditable and self.state() != QTableView.State.EditingState:
            self.edit(index)
