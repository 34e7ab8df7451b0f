"""What a person does in the window, each time with random choices."""

import random
import time
import weakref
from collections import Counter, deque

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QLineEdit,
    QMenu,
    QPushButton,
)

import frisch
from frisch.analyses.registry import ANALYSES
from frisch.data.steps.registry import STEPS
from frisch.io.examples import EXAMPLES
from frisch.project import Project, Selection
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.base import Panel
from frisch_gui.pages.catalogue import PAGES
from frisch_gui.pages.data.page import MATRIX
from frisch_gui.shell.window import Window
from frisch_gui.widgets.basic import NoteList
from frisch_gui.widgets.theme import apply_theme
from support.awkward import awkward_datasets
from support.driving import Driver, pause, wait_until
from support.monkey.checks import ScreenCheck, WorkCheck, require_same, work_in
from support.monkey.dialogs import answer, open_dialogs
from support.monkey.files import write_files
from support.monkey.hands import NUMBERS, Hands, Key

SMALL_EXAMPLES = [name for name in EXAMPLES if name not in ("harman24", "sensors", "table1", "lsat6")]
PATIENCE_SECONDS = 2


def _main_buttons(panel):
    widgets = (panel.buttons.itemAt(i).widget() for i in range(panel.buttons.count()))
    return [widget for widget in widgets if widget and not widget.isHidden()]


class User:
    """`reached` counts what was done, by kind and name. `opened` holds this window's data, while they live."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.folder = folder
        self.files = write_files(folder)
        self.history = deque(maxlen=60)
        self.hands = Hands(self.random, self.history.append)
        self.reached = Counter()
        self._pressed = Counter()
        self._open_window()
        self.driver.load("swiss")

    def _open_window(self):
        self.window = Window()
        self.window.resize(1280, 720)
        self.window.show()
        self.driver = Driver(self.window)
        self.document = self.window.document
        self.workspace = self.window.workspace
        self.work = WorkCheck(self.document)
        self.screen = ScreenCheck(self.window, self.folder)
        self._steps = ()
        self.opened = weakref.WeakSet()
        self.document.opened.connect(self._note_opening)
        self.document.data_changed.connect(self._note_steps)
        self.document.remedy_chosen.connect(lambda remedy: self.reached.update([("remedy", remedy.action)]))

    def _note_opening(self):
        data = self.document.selection.data
        self._steps = data.preparation.steps
        self.opened.add(data.raw_table or data.given)

    def _note_steps(self):
        steps = self.document.selection.data.preparation.steps
        self.reached.update(("step", step.name) for step in steps if step not in self._steps)
        self._steps = steps

    def settle(self):
        """Answer what is asked until all is quiet, and say whether it came to be."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            pause(3)
            busy = any(worker.busy for worker in self.window.findChildren(Worker))
            if not self.answer_dialogs() and not busy and getattr(self.driver.panel, "idle", True):
                return True
        return False

    def turn_page(self):
        self.workspace.show_analysis(self.random.choice(list(ANALYSES)))
        if self.random.random() < 0.2:
            self.workspace.show_page(self.random.choice([key for key, page in PAGES.items() if not page.analyses]))

    def turn_to(self, page):
        # A file that is still opening would turn to its own page.
        self.settle()
        self.workspace.show_page(page)
        self.settle()
        return wait_until(lambda: self.driver.panel)

    def show_analysis(self, analysis):
        self.workspace.show_analysis(analysis)

    def prepare(self, name=None):
        """Fill in a step's form from start to end, which chance alone would seldom do."""
        pane = self.turn_to("data").preparation
        if not pane.isVisible():
            return
        name = name or self.random.choice([name for name, kind in STEPS.items() if kind.in_menu])
        self.history.append(name)
        pane.start_step(name)
        for field in pane.form.form.fields.values():
            if field.isVisible() and (field.parameter.required or self.random.random() < 0.4):
                if isinstance(field.control, QLineEdit):
                    field.control.setText(self.random.choice(NUMBERS))
                    field.control.setModified(True)
                else:
                    self.hands.change(field.control)
                self.settle()
        pane.form.apply_button.click()

    def edit_table(self):
        page = self.turn_to("data")
        for _ in range(self.random.randrange(2, 4)):
            for button in self.hands.usable(page.table_tab, QPushButton):
                button.click()
        self.settle()
        self.hands.type_in_a_cell(page)
        self.settle()
        self.hands.press_in_list(page.variables.view, self.random.choice([Key.Key_F2, Key.Key_Space]))
        self.hands.press_a_button(page.preparation)

    def edit_matrix(self):
        page = self.turn_to("data")
        page.tabs.setCurrentIndex(MATRIX)
        self.settle()
        self.hands.type_in_a_cell(page)

    def press_main_buttons(self):
        """Those beneath the options, but for Run and Stop, on the page whose buttons have been pressed least."""
        panels = [panel for panel in self.workspace.panels() if isinstance(panel, Panel) and _main_buttons(panel)]
        if panels:
            panel = min(panels, key=lambda panel: self._pressed[panel.analysis])
            self._pressed[panel.analysis] += 1
            self.show_analysis(panel.analysis)
            self.settle()
            for button in _main_buttons(panel):
                button.click()

    def offered_remedies(self):
        self.workspace.header.notes_button.setChecked(True)
        lists = self.hands.usable(self.workspace, NoteList)
        return [(notes, note.remedy) for notes in lists for note in notes.notes if note.remedy]

    def take_a_remedy(self, action=None):
        if offered := [(notes, remedy) for notes, remedy in self.offered_remedies() if action in (None, remedy.action)]:
            notes, remedy = self.random.choice(offered)
            self.history.append(remedy.label)
            notes.remedy_chosen.emit(remedy)

    def change_group(self):
        groups = self.workspace.header.groups
        if groups.values.isVisible():
            before = self.document.selection
            self.hands.change(groups.values)
            self.reached.update([("use", "group")] if self.document.selection is not before else [])
        else:
            self.hands.choose_from(groups.menu)
            if self.settle() and groups.values.isVisible():
                self.change_group()

    def check_new_rows(self):
        panel = self.turn_to("check_rows")
        fitting = [later for path, later in self.files.items() if path.name == self.document.title]
        path = self.random.choice(fitting or list(self.files.values()))
        lines = path.read_text("utf-8").splitlines()
        QGuiApplication.clipboard().setText("\n".join(lines[self.random.randrange(2) : self.random.randint(2, 30)]))
        panel.check(self.random.choice([path, QGuiApplication.clipboard().text()]))

    def edit_and_go_back(self):
        self.edit_table()
        self.undo_or_redo("Undo")
        self.undo_or_redo("Redo")

    def undo_or_redo(self, name=None):
        name = name or self.random.choice(["Undo", "Undo", "Redo"])
        for _ in range(self.random.choice([1, 1, 4])):
            if self.window.commands[name].isEnabled():
                self.window.commands[name].trigger()
                self.reached["use", name.lower()] += 1

    def run_or_stop(self):
        self.window.commands[self.random.choice(["Run", "Stop"])].trigger()

    def use_a_menu(self):
        commands = [action for name, action in self.window.commands.items() if name != "Quit"]
        menu = QMenu()
        menu.addActions(commands)
        self.hands.choose_from(menu)

    def open_file(self, path):
        self.window.opener.open_file(path)

    def start_on(self, path):
        """Open a file at once, whatever is lost."""
        self.settle()
        self.work.may_discard = True
        self.document.open(Project(Selection(frisch.read(path)), page="data"), path.name)

    def load(self):
        saved = sorted(self.folder.glob("*.frisch"))
        match self.random.randrange(10):
            case 0 | 1 if saved:
                self.open_file(self.random.choice(saved))
            case 2 | 3:
                self.window.opener.open_example(self.random.choice(SMALL_EXAMPLES))
            case 4 | 5:
                name, data = self.random.choice(list(awkward_datasets().items()))
                project = Project(Selection(data), page=self.document.page)
                self.window.projects.may_discard(lambda: self.document.open(project, name))
            case _:
                self.open_file(self.random.choice(list(self.files)))

    def save(self):
        self.window.commands["Save Project"].trigger()

    def reopen(self):
        """Save, close the window, and open the project in a new one."""
        self.settle()
        self.save()
        self.settle()
        if self.window.projects.at_risk() or self.document.path is None:
            return
        work = work_in(self.document.project)
        path = self.document.path
        self.driver.close()
        self._open_window()
        self.open_file(path)
        wait_until(lambda: self.document.selection)
        require_same(work_in(self.document.project), work, "The project did not open as it was saved")
        self.reached["use", "reopen"] += 1

    def change_the_view(self):
        match self.random.randrange(4):
            case 0:
                apply_theme(self.random.choice(["light", "dark"]))
            case 1:
                self.window.resize(self.random.randint(900, 1600), self.random.randint(560, 1000))
            case _:
                self.window.commands["Edit Matrix"].trigger()

    def answer_dialogs(self):
        """Answer the topmost dialog until none is left, and say whether there was any."""
        answered = False
        while dialogs := open_dialogs(self.window):
            self.history.append(f"dialog {dialogs[-1].windowTitle()}")
            answer(dialogs[-1], self)
            pause(1)
            answered = True
        return answered
