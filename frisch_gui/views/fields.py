"""An input for each kind of option."""

import re
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QPlainTextEdit, QSlider, QSpinBox, QWidget

from frisch import InputError
from frisch.base.options import Parameter
from frisch.io.cells.numbers import parse_number
from frisch_gui.widgets.basic import column, narrow_combo, row

SLIDER_STEPS = 200
TICKS_IN_VIEW = 7


class Field(QWidget):
    """`edited` is emitted for the user's changes only."""

    edited = Signal(object)
    has_label = False

    def __init__(self, parameter: Parameter, control: QWidget) -> None:
        super().__init__()
        self.parameter, self.control = parameter, control
        self.value: Any = parameter.default
        self._offered: Mapping[Any, str] = {}
        control.setAccessibleName(parameter.option.label)
        control.setAccessibleDescription(parameter.option.help)
        self.setFocusProxy(control)
        self._layout = row(control)
        self._column = column(self._layout)
        self.setLayout(self._column)

    def set_value(self, value: Any) -> None:
        if value != self.value:
            self.value = value
            self.refresh()

    def offer(self, choices: Mapping[Any, str]) -> None:
        """The variables, columns or values to choose from, each with its words."""
        if list(choices.items()) != list(self._offered.items()):
            self._offered = choices
            self.refresh()

    def refresh(self) -> None:
        with QSignalBlocker(self.control):
            self._show()

    def settle(self) -> None:
        """Take what is still being typed."""

    def show_automatic(self, found: Any) -> None:
        """Say what "automatic" came to, or with None that this is not known."""

    def _show(self) -> None:
        raise NotImplementedError

    def _edit(self, value: Any) -> None:
        if value != self.value:
            self.value = value
            self.edited.emit(value)


class _Flag(Field):
    has_label = True

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, box := QCheckBox(parameter.option.label))
        self._box = box
        box.toggled.connect(self._edit)

    def _show(self) -> None:
        self._box.setChecked(bool(self.value))


class _Choice(Field):
    """One of a Literal's values, of the variables or columns, or of yes and no where neither may be chosen."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, box := narrow_combo(parameter.option.label))
        self._box = box
        self._values: list[Any] = []
        box.currentIndexChanged.connect(lambda index: self._edit(self._values[index]))

    def show_automatic(self, found: Any) -> None:
        words = self.parameter.option.choices.get(found, found)
        self._box.setItemText(self._values.index("automatic"), f"auto: {words}" if found else "automatic")

    def _show(self) -> None:
        parameter, option, value = self.parameter, self.parameter.option, self.value
        texts: dict[Any, str] = {None: option.unset} if parameter.optional else {}
        if parameter.kind == "flag":
            texts |= {True: "yes", False: "no"}
        texts |= {choice: option.choices.get(choice, str(choice)) for choice in parameter.values}
        texts |= self._offered
        if (
            parameter.kind == "variable"
            and isinstance(value, int)
            and -len(self._offered) <= value < len(self._offered)
        ):
            value = list(self._offered)[value]
        self._values = list(texts)
        self._box.clear()
        self._box.addItems(list(texts.values()))
        self._box.setCurrentIndex(self._values.index(value) if value in self._values else -1)


class _Integer(Field):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, box := QSpinBox())
        box.setKeyboardTracking(False)
        self._box, option = box, parameter.option
        least = int(option.minimum or 0)
        self._unset = least - 1
        box.setRange(least - parameter.optional, 10**9 if option.maximum is None else int(option.maximum))
        if parameter.optional:
            box.setSpecialValueText(option.unset)
        box.valueChanged.connect(lambda value: self._edit(None if value == self._unset else value))

    def show_automatic(self, found: Any) -> None:
        unset = self.parameter.option.unset
        # Setting the text would wipe a number that is being typed.
        if not self._box.lineEdit().isModified():
            self._box.setSpecialValueText(unset if found is None else f"{unset} ({found})")

    def settle(self) -> None:
        self._box.interpretText()

    def _show(self) -> None:
        self._box.setValue(min(self.value, self._box.maximum()) if isinstance(self.value, int) else self._unset)


class _Typed(Field):
    """A number, text or a list. What cannot be read is passed on as typed, for the analysis to name in its message."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, line := QLineEdit(maxLength=10**7))
        self._line = line
        line.setPlaceholderText(parameter.option.unset if parameter.optional else "")
        line.editingFinished.connect(self.settle)

    def offer(self, choices: Mapping[Any, str]) -> None:
        """A value is typed, and what is being typed stays."""

    def _show(self) -> None:
        entries = self.value if isinstance(self.value, list) else [] if self.value is None else [self.value]
        self._line.setText("; ".join(f"{entry:.12g}" if isinstance(entry, float) else str(entry) for entry in entries))
        self._line.setCursorPosition(0)

    def settle(self) -> None:
        if not self._line.isModified():
            return
        self._line.setModified(False)
        text, kind = self._line.text().strip(), self.parameter.kind
        if not text:
            self._edit(None if self.parameter.optional else self.parameter.default)
        elif kind == "texts":
            self._edit(list(filter(None, map(str.strip, text.split(";")))) if ";" in text else split_entries(text))
        elif kind in ("numbers", "per_variable"):
            self._edit([number_or_text(entry) for entry in split_entries(text)])
        else:
            self._edit(text if kind == "text" else number_or_text(text))
        self.refresh()


class _Slid(_Typed):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._low, self._high = map(float, parameter.option.slider or (0, 1))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(SLIDER_STEPS)
        self.slider.setAccessibleName(parameter.option.label)
        self.slider.valueChanged.connect(self._slide)
        self._line.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 9)
        self._layout.insertWidget(0, self.slider)

    def _show(self) -> None:
        super()._show()
        if isinstance(self.value, int | float):
            share = min(max((self.value - self._low) / (self._high - self._low), 0), 1)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(share * SLIDER_STEPS))

    def _slide(self, position: int) -> None:
        self._edit(float(f"{self._low + (self._high - self._low) * position / SLIDER_STEPS:.4g}"))
        self.refresh()


class _LinesEdit(QPlainTextEdit):
    """`finished` is emitted at the end of each line, and on leaving."""

    finished = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finished.emit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.finished.emit()


class _Lines(Field):
    """Texts, one to a line."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, box := _LinesEdit())
        self._box = box
        box.setTabChangesFocus(True)
        box.setPlaceholderText("One to a line, then Enter:\nFeed = Product + Vent")
        box.setFixedHeight(self.fontMetrics().lineSpacing() * 8)
        box.finished.connect(self.settle)

    def _show(self) -> None:
        self._box.setPlainText("\n".join(map(str, self.value)) if isinstance(self.value, list) else str(self.value))

    def settle(self) -> None:
        if self._box.document().isModified():
            self._box.document().setModified(False)
            self._edit([line.strip() for line in self._box.toPlainText().splitlines() if line.strip()])


class _Ticks(Field):
    """Some variables, columns or values. Where the option may be None, that is all the variables, or no values."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter, listed := QListWidget())
        listed.setUniformItemSizes(True)
        listed.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list = listed
        self._all = QCheckBox("All")
        self._all.setAccessibleName(f"All {parameter.option.label}")
        self._all.clicked.connect(self._tick_all)
        self._column.addWidget(self._all)
        self._column.setSpacing(2)
        listed.itemChanged.connect(self._read)

    @property
    def _unset(self) -> list[Any]:
        return list(self._offered) if self.parameter.kind == "variables" and self.parameter.optional else []

    def _show(self) -> None:
        chosen = set(self._unset if self.value is None else self.value)
        self._list.clear()
        self._list.addItems(list(self._offered.values()))
        for i, choice in enumerate(self._offered):
            self._list.item(i).setCheckState(Qt.CheckState.Checked if choice in chosen else Qt.CheckState.Unchecked)
        height = max(self._list.sizeHintForRow(0), self.fontMetrics().height())
        self._list.setFixedHeight(min(max(len(self._offered), 2), TICKS_IN_VIEW) * height + 6)
        self._all.setVisible(len(self._offered) > TICKS_IN_VIEW)
        self._all.setChecked(chosen.issuperset(self._offered))

    def _read(self) -> None:
        item = self._list.item
        self._choose(
            [choice for i, choice in enumerate(self._offered) if item(i).checkState() == Qt.CheckState.Checked]
        )

    def _tick_all(self, ticked: bool) -> None:
        self._choose(list(self._offered) if ticked else [])
        self.refresh()

    def _choose(self, ticked: list[Any]) -> None:
        self._all.setChecked(len(ticked) == len(self._offered))
        self._edit(None if self.parameter.optional and ticked == self._unset else ticked)


def field_for(parameter: Parameter) -> Field:
    field: Field
    match parameter.kind:
        case "flag" if not parameter.optional:
            field = _Flag(parameter)
        case "flag" | "choice" | "variable" | "column":
            field = _Choice(parameter)
        case "balances":
            field = _Lines(parameter)
        case "integer":
            field = _Integer(parameter)
        case "variables" | "columns" | "values":
            field = _Ticks(parameter)
        case _:
            field = _Slid(parameter) if parameter.option.slider else _Typed(parameter)
    field.refresh()
    return field


def split_entries(text: str) -> list[str]:
    """A comma parts the entries only where nothing else does, or before a space: '0,5; 1' and '0.5, 1' are both two."""
    text = text.strip("[]() ")
    separator = r",?[;\s]+" if re.search(r"[;\s]", text) else ","
    return [entry for entry in re.split(separator, text) if entry]


def number_or_text(text: str) -> float | str:
    try:
        number = parse_number(text)
    except InputError:
        return text
    return text if isinstance(number, complex) else number
