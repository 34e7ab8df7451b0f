"""What happens to files: cut short, bytes changed, lines lost, sizes wrong, members missing, entries of a wrong type.

Each function takes a file's bytes and a `random.Random`, and gives the damaged bytes.
"""

import gzip
import io
import json
from zipfile import ZipFile

from frisch.io.cells.formats import FILE_TYPES

SUFFIXES = [".frisch", *(suffix for suffixes in FILE_TYPES.values() for suffix in suffixes)]
_WRONG_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 10**6, 10**30, 0.5, -1e308, float("nan"), float("inf")),
    *("", " ", "a", "7", "text", "date", [], [[]], [None], [1, 2], ["a", "a"], [{}], [["a", 1]], {}, {"a": None}),
    *({"a": []}, {"a": "b"}),
]
_TYPED = b"\"',;\t\n\r .-+eE0123456789()[]{}%*#\\&ij"


def cut_short(content, random):
    return content[: random.randrange(len(content))]


def bits_flipped(content, random):
    changed = bytearray(content)
    for _ in range(random.choice([1, 1, 2, 8])):
        changed[random.randrange(len(changed))] ^= 1 << random.randrange(8)
    return bytes(changed)


def mistyped(content, random):
    for _ in range(random.choice([1, 2, 5])):
        at = random.randrange(len(content))
        content = content[:at] + bytes([random.choice(_TYPED)]) + content[at + random.randrange(2) :]
    return content


def stretch_spoilt(content, random):
    """It is lost, doubled or filled with zeros, as by a bad disk or a download that was resumed."""
    start = random.randrange(len(content))
    stretch = content[start : start + random.choice([1, 4, 16, 512])]
    return content[:start] + random.choice([b"", stretch * 2, bytes(len(stretch))]) + content[start + len(stretch) :]


def lines_changed(content, random):
    lines = content.splitlines(keepends=True)
    start = random.randrange(len(lines))
    run = slice(start, start + random.choice([1, 1, 3, len(lines)]))
    lines[run] = random.choice([[], lines[run] * 2, lines[run][::-1], [line.rstrip() for line in lines[run]]])
    return b"".join(lines)


def sent_as_text(content, random):
    return random.choice([content.replace(b"\n", b"\r\n"), content.decode(errors="replace").encode()])


def size_wrong(content, random):
    """A small whole number, in four bytes or in digits, becomes another."""
    size = random.choice([0, 1, 255, 2**16, 2**24, 2**28, 2**31 - 1, 2**32 - 1])
    for _ in range(200):
        at = random.randrange(len(content))
        if content[at : at + 1].isdigit():
            return content[:at] + str(size).encode() + content[at + 1 :]
        for order in ("little", "big"):
            if 0 < int.from_bytes(content[at : at + 4], order) < 256:
                return content[:at] + size.to_bytes(4, order) + content[at + 4 :]
    return content


_OF_BYTES = (cut_short, bits_flipped, bits_flipped, mistyped, stretch_spoilt, lines_changed, size_wrong, size_wrong)


def entry_wrong(content, random):
    """One value in the JSON is missing, or is another."""
    root = json.loads(content)
    places = list(_places(root))
    parent, key = random.choice(places)
    other, other_key = random.choice(places)
    parent[key] = random.choice([*_WRONG_VALUES, *[json.loads(json.dumps(other[other_key]))] * 5])
    if random.random() < 0.15:
        del parent[key]
    return json.dumps(root).encode()


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def damaged_inside(content, random):
    """The container is whole, with true checksums. What it holds is not."""
    if not content.startswith(b"PK"):
        return gzip.compress(random.choice(_OF_BYTES)(gzip.decompress(content), random))
    with ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if archive.getinfo(name).file_size}
    name = random.choice(list(members))
    if "project.json" in members and random.random() < 0.7:
        members["project.json"] = entry_wrong(members["project.json"], random)
    elif random.random() < 0.1:
        del members[name]
    else:
        members[name] = random.choice(_OF_BYTES)(members[name], random)
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return stream.getvalue()


def damaged(path, random):
    """The suffix and the bytes of a damaged copy of the file."""
    content = path.read_bytes()
    if random.random() < 0.04:
        return random.choice(SUFFIXES), content
    if content.startswith((b"PK\3\4", b"\x1f\x8b")) and random.random() < 0.75:
        return path.suffix, damaged_inside(content, random)
    harm = sent_as_text if random.random() < 0.01 else random.choice(_OF_BYTES)
    return path.suffix, harm(content, random)
