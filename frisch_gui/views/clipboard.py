"""Putting text of any length on the clipboard without holding up the window."""

from PySide6.QtCore import QByteArray, QMimeData, QStringListModel
from PySide6.QtGui import QGuiApplication

_CHARACTERS_AT_ONCE = 2**20


def encoded(text: str) -> QByteArray:
    """For a worker to call. Qt would convert the whole text in one go, on the window's thread."""
    content = QByteArray()
    content.reserve(len(text))
    for start in range(0, len(text), _CHARACTERS_AT_ONCE):
        content.append(text[start : start + _CHARACTERS_AT_ONCE].encode(errors="replace"))
    return content


def put_on_clipboard(text: QByteArray, html: str | None = None) -> None:
    content = _empty_content()
    content.setData("text/plain", text)
    if html:
        content.setHtml(html)
    QGuiApplication.clipboard().setMimeData(content)


def _empty_content() -> QMimeData:
    """Made by Qt: one made in Python crashes on exit where the clipboard outlives the interpreter."""
    model = QStringListModel([""])
    content = model.mimeData([model.index(0)])
    content.clear()
    return content
