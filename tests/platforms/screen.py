"""A virtual screen, used as a person would: by reading it, and with the mouse and keys."""

import csv
import os
import subprocess
import time
from contextlib import contextmanager
from io import BytesIO

from PIL import ImageGrab

from platforms.host import WORK, require, run

ZOOM = 2


@contextmanager
def virtual_screen():
    require(Xvfb="xvfb", xdotool="xdotool", tesseract="tesseract-ocr")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Screen(f":{server.stdout.readline().strip()}")
        finally:
            server.terminate()


class Screen:
    def __init__(self, display):
        self.display = display
        self.environment = {**os.environ, "DISPLAY": display, "OMP_THREAD_LIMIT": "1"}

    def find(self, *phrases, seconds=240):
        """Wait until the phrases are all on the screen, and give the leftmost place of each."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            words = self._words()
            places = [min(_places(phrase, words), default=None) for phrase in phrases]
            if all(places):
                return places
        raise AssertionError(f"Never saw all of {phrases}, only at {places}. See {WORK / 'screen.png'}.")

    def click(self, place):
        self.send("mousemove", *map(str, place), "click", "1")

    def send(self, *actions):
        run("xdotool", *actions, env=self.environment)

    def _words(self):
        picture = ImageGrab.grab(xdisplay=self.display)
        picture.save(WORK / "screen.png")
        enlarged = BytesIO()
        picture.convert("L").resize((picture.width * ZOOM, picture.height * ZOOM)).save(enlarged, "ppm")
        reading = ["tesseract", "-", "-", "--psm", "11", "-c", "thresholding_method=2", "tsv"]
        table = subprocess.run(
            reading, input=enlarged.getvalue(), capture_output=True, check=True, env=self.environment
        )
        rows = csv.DictReader(table.stdout.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row["text"].strip()]


def _places(phrase, words):
    length = len(phrase.split())
    for start, word in enumerate(words):
        if " ".join(each["text"] for each in words[start : start + length]).startswith(phrase):
            yield int(word["left"]) // ZOOM + 4, int(word["top"]) // ZOOM + 4
