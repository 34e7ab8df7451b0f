"""Random use of whatever controls a widget holds. It knows kinds of control, and no page."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QSpinBox,
    QTabBar,
    QTableView,
)

from frisch_gui.views.plots.view import ChartView

NUMBERS = ["0", "1", "0.3", "-0,5", "2", "3", "5", "7", "0.9"]
ODDITIES = ["1e300", "1e-320", "1+2i", "abc", "", "<b>x", "=1+1", "nan", "1; 2", "-99"]
LEFT = Qt.MouseButton.LeftButton
Key = Qt.Key


class Hands:
    """Each method uses one control `within` a widget, and tells `record` which."""

    def __init__(self, random, record):
        self.random = random
        self.record = record
        self.names = ["x1"]
        """The variables that typed text may name."""

    def use_any(self, within):
        uses = [self.press_a_button, self.change_a_control, self.change_a_control, self.use_a_list, self.type_in_a_cell]
        self.random.choice(uses)(within)

    def usable(self, within, *kinds):
        found = (widget for kind in kinds for widget in within.findChildren(kind))
        return [each for each in found if each.isVisible() and each.isEnabled() and each.window() is within.window()]

    def pick(self, within, *kinds):
        if not (usable := self.usable(within, *kinds)):
            return None
        widget = self.random.choice(usable)
        self.record(widget.accessibleName() or getattr(widget, "text", type(widget).__name__.__str__)())
        return widget

    def press_a_button(self, within):
        button = self.pick(within, QAbstractButton)
        # A button's menu would wait for a person, in a loop of its own.
        if menu := hasattr(button, "menu") and button.menu():
            self.choose_from(menu)
        elif button:
            button.click()

    def choose_from(self, menu):
        if actions := [action for action in menu.actions() if action.isEnabled() and action.text()]:
            action = self.random.choice(actions)
            self.record(action.text())
            if action.menu():
                self.choose_from(action.menu())
            else:
                action.trigger()

    def change_a_control(self, within):
        self.change(self.pick(within, QComboBox, QAbstractSlider, QSpinBox, QLineEdit, QPlainTextEdit, QTabBar))

    def change(self, control):
        match control:
            case QComboBox() if control.count():
                control.setCurrentIndex(place := self.random.randrange(control.count()))
                self.record(control.currentText())
                control.activated.emit(place)
            case QTabBar() if control.count():
                place = control.tabRect(self.random.randrange(control.count())).center()
                QTest.mouseClick(control, LEFT, pos=place)
            case QAbstractSlider():
                control.setValue(self.random.randint(control.minimum(), control.maximum()))
            case QSpinBox():
                control.setValue(self.random.randint(-1, 9))
                self.record(control.text())
            case QLineEdit():
                self.type(control, self.any_text())
            case QPlainTextEdit():
                self.type(control, "{} = {} + {}".format(*self.random.choices(self.names, k=3)))
            case QListView():
                self.press_in_list(control, Key.Key_Space)

    def any_text(self):
        return self.random.choice(self.random.choice([NUMBERS, NUMBERS, ODDITIES]))

    def type(self, line, text):
        self.record(repr(text))
        line.selectAll()
        QTest.keyClick(line, Key.Key_Delete)
        # QTest has no key for a letter outside ASCII.
        QTest.keyClicks(line, "".join(letter for letter in text if " " <= letter <= "~"))
        QTest.keyClick(line, Key.Key_Return)

    def use_a_list(self, within):
        if view := self.pick(within, QListView):
            self.press_in_list(view, self.random.choice([Key.Key_Space, Key.Key_Delete, Key.Key_Down, Key.Key_F2]))

    def press_in_list(self, view, key):
        if rows := view.model().rowCount():
            view.setCurrentIndex(view.model().index(self.random.randrange(rows), 0))
            self.press(view, key)

    def type_in_a_cell(self, within):
        if (grid := self.pick(within, QTableView)) and (rows := grid.model().rowCount()):
            column = self.random.randrange(max(grid.model().columnCount(), 1))
            grid.setCurrentIndex(grid.model().index(self.random.randrange(rows), column))
            self.press(grid, self.random.choice([Key.Key_F2, Key.Key_F2, Key.Key_Delete, Key.Key_Space]))

    def press(self, view, key):
        """Then type in the editor that the key opens, if it opens one."""
        self.record(f"{key.name} at {view.currentIndex().row()}, {view.currentIndex().column()}")
        QTest.keyClick(view, key)
        for line in self.usable(view, QLineEdit)[:1]:
            self.type(line, self.any_text())

    def click_a_chart(self, within):
        if view := self.pick(within, ChartView):
            canvas = view.canvas.viewport()
            place = QPoint(self.random.randrange(canvas.width() + 1), self.random.randrange(canvas.height() + 1))
            view.text_at(canvas.mapTo(view, place))
            QTest.mouseClick(canvas, LEFT, pos=place)
