"""Seeded random use of the real window, with what must hold after every action.

The goals come from the registries of pages, analyses, steps and remedies, so that a new one is used unasked.
"""

import gc
import logging
import sys
from typing import get_args

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from frisch.analyses.registry import ANALYSES
from frisch.base.notes import Action
from frisch.data.steps.registry import STEPS
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.catalogue import DEFAULT_PAGE, PAGES
from support.driving import pause
from support.monkey.user import User

USES = {
    "group": User.change_group,
    "new rows": User.check_new_rows,
    "pasted rows": User.check_new_rows,
    "undo": User.edit_and_go_back,
    "redo": User.edit_and_go_back,
    "reopen": User.reopen,
}
GOALS = {
    *(("page", key) for key in PAGES),
    *(("result", name) for name in ANALYSES),
    *(("step", name) for name in STEPS),
    *(("remedy", action) for action in get_args(Action)),
    *(("use", name) for name in USES),
}


class Faults(logging.Handler):
    """Exceptions on the workers, which are logged, and on the window's thread, which reach `sys.excepthook`."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.records = []

    def emit(self, record):
        if record.exc_info:
            self.records.append(self.format(record))

    def __enter__(self):
        self._hook = sys.excepthook
        sys.excepthook = lambda *error: logging.getLogger("frisch").error("Not caught", exc_info=error)
        logging.getLogger("frisch").addHandler(self)

    def __exit__(self, *_):
        sys.excepthook = self._hook
        logging.getLogger("frisch").removeHandler(self)


class Monkey(User):
    """A result counts as reached only once it has been compared with a fresh one."""

    def __init__(self, seed, folder):
        super().__init__(seed, folder)
        self.faults = Faults()
        self.actions = 0

    @property
    def missing(self):
        return sorted(GOALS - set(self.reached))

    def run(self, actions, in_one_window=False):
        """A new window would free whatever the old one had let pile up."""
        hands = self.hands
        by_hand = {
            hands.type_in_a_cell: 7, hands.press_a_button: 12, hands.change_a_control: 18, hands.use_a_list: 5,
            hands.click_a_chart: 4,
        }  # fmt: skip
        errands = {
            self.turn_page: 10, self.undo_or_redo: 6, self.run_or_stop: 2, self.load: 4, self.save: 2, self.wait: 16,
            self.change_the_view: 2, self.prepare: 4, self.edit_table: 2, self.edit_matrix: 0.5, self.change_group: 2,
            self.take_a_remedy: 4, self.check_new_rows: 1, self.use_a_menu: 1.5, self.edit_and_go_back: 1,
            self.reopen: 0 if in_one_window else 0.3,
        }  # fmt: skip
        weights = by_hand | errands
        for action in self.random.choices(list(weights), list(weights.values()), k=actions):
            self.act(action, *([self.workspace] if action in by_hand else []))

    def reach_the_rest(self, max_rounds=30):
        """Go for each goal that chance has missed, by the same actions, on each of the files in turn."""
        for path in [*self.files] * max_rounds:
            for kind, name in self.missing:
                if kind != "remedy":
                    self._go_for((kind, name), path)
            if any(kind == "remedy" for kind, _ in self.missing):
                self._try(self.start_on, path)
                self._try(self.turn_to, DEFAULT_PAGE)
                self._try(self.edit_matrix)

    def _go_for(self, goal, path):
        for way in self._ways_to(*goal):
            if goal in self.reached:
                return
            if self.document.title != path.name or self.document.modified:
                self._try(self.start_on, path)
            self._try(*way)

    def _ways_to(self, kind, name):
        match kind:
            case "page":
                return [(self.turn_to, name)]
            case "result":
                return [(self.show_analysis, name)]
            case "step" if STEPS[name].in_menu:
                return [(self.prepare, name)] * 3
            case "step":
                return [(self.take_a_remedy,), (self.edit_table,), (self.press_main_buttons,)]
        return [(USES[name], self)]

    def _try(self, action, *arguments):
        """Then take any kind of remedy that is offered, and has not been taken yet."""
        self.act(action, *arguments)
        self.act(self.wait)
        for kind in {remedy.action for _, remedy in self.offered_remedies()}:
            if ("remedy", kind) not in self.reached:
                self.act(self.take_a_remedy, kind)
                self.act(self.wait)

    def act(self, action, *arguments):
        self.history.append(f"{action.__name__.upper()} on {self.document.page} of {self.document.title}")
        self.actions += 1
        self.hands.names = self.document.selection.names or ["x1"]
        try:
            with self.faults:
                action(*arguments)
                self.check()
                pause(self.random.choice([0, 1, 5, 20]))
                self.answer_dialogs()
                self.check()
        except Exception as error:
            error.add_note("After: " + " | ".join(self.history))
            raise

    def check(self):
        if self.faults.records:
            raise AssertionError(self.faults.records.pop())
        for panel in self.screen.check():
            self.reached["result", panel.analysis] += 1
            if panel.other_rows:
                self.reached["use", "pasted rows" if isinstance(panel.other_rows, str) else "new rows"] += 1

    def wait(self):
        if self.settle():
            self.screen.check_at_rest()
            self.work.check()
            self.reached["page", self.document.page] += 1

    def rest(self):
        """Come to a fixed state, in which the memory in use can be compared with that of another time.

        Returns how many of the tables and matrices that were opened before are still held.
        """
        self.settle()
        self.work.may_discard = True
        self.driver.load("swiss")
        # A job that was given up holds its data until its next step.
        for worker in self.driver.window.findChildren(Worker):
            worker.submit(lambda on_step: None, id, id)
        self.driver.settle()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.unfreeze()
        gc.collect()
        return len(self.opened) - 1
