"""Random answers to whatever the window asks."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QMenu, QMessageBox
from shiboken6 import isValid

from support.driving import pause

_ACCEPT = QDialogButtonBox.ButtonRole.AcceptRole


def open_dialogs(window):
    """The topmost comes last. Any menu that stands open is closed."""
    for menu in window.findChildren(QMenu):
        if menu.isVisible():
            menu.close()
    return [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible() and dialog.isEnabled()]


def answer(dialog, user):
    random = user.random
    if isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
        user.driver.answer_file_dialog(user.folder / f"saved{random.randrange(10**12)}", dialog)
    elif isinstance(dialog, QFileDialog):
        user.driver.answer_file_dialog(random.choice([*user.files, *user.files.values()]), dialog)
    elif isinstance(dialog, QMessageBox) and dialog.buttons():
        button = random.choice(dialog.buttons())
        user.history.append(button.text())
        user.work.may_discard |= button.text() == "Discard"
        button.click()
    else:
        _use_and_close(dialog, user.hands)


def _use_and_close(dialog, hands):
    for _ in range(hands.random.randrange(4)):
        hands.use_any(dialog)
        pause(5)
        if not (isValid(dialog) and dialog.isVisible()):
            return
    boxes = dialog.findChildren(QDialogButtonBox)
    accepting = [button for box in boxes for button in box.buttons() if box.buttonRole(button) == _ACCEPT]
    if accepting and hands.random.random() < 0.7:
        accepting[0].click()
        pause(30)
    else:
        dialog.reject()
