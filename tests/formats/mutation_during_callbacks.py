"""The data modules survive callbacks that empty or grow what they are working on."""

import array
import codecs
import csv
import io
import json
import pickle
import re
import struct
import xml.etree.ElementTree as ET
from xml.parsers import expat


class Meddler:
    def __init__(self, change):
        self.change = change

    def meddle(self, *args):
        self.change()
        return 1

    __index__ = __eq__ = __hash__ = __lt__ = meddle

    def __str__(self):
        return str(self.meddle())

    def __reduce__(self):
        return int, (self.meddle(),)


def attempt(label, action, *args):
    try:
        print(label, action(*args))
    except (RuntimeError, BufferError, ValueError, IndexError) as error:
        print(label, type(error).__name__)


def cleared(container, add):
    for _ in range(3):
        add(container, Meddler(container.clear))
    return container


attempt("json list", lambda: json.dumps(cleared([], list.append), default=Meddler.meddle))
attempt("pickle list", lambda: pickle.loads(pickle.dumps(cleared([], list.append))))
attempt("pickle dict", pickle.dumps, cleared({}, lambda table, item: table.setdefault(len(table), item)))
attempt("csv row", csv.writer(io.StringIO()).writerow, cleared([], list.append))
attempt("bytes", bytes, cleared([], list.append))

data = bytearray(b"a b c")
attempt("re.sub", re.sub, rb"\w", lambda found: data.clear(), data)
attempt("pack_into", struct.pack_into, "B", data, 0, Meddler(data.clear))
codecs.register_error("clearing", lambda error: (data.clear() or "?", error.end))
for encoding in ["utf-8", "utf-16", "cp1252", "shift_jis"]:
    data[:] = b"\x81\xdc\x81\xdc" * 20
    attempt(encoding, data.decode, encoding, "clearing")

numbers = array.array("i", range(9))
attempt("array", numbers.count, Meddler(lambda: numbers.__delitem__(slice(None))))

root = ET.fromstring("<r><a/><a/><a/></r>")
for child in root:
    child.tag = Meddler(root.clear)
attempt("findall", lambda: len(root.findall("a")))

parser = expat.ParserCreate()
parser.StartElementHandler = lambda *details: setattr(parser, "StartElementHandler", None)
attempt("expat", parser.Parse, "<r><a/></r>", True)

pickler = pickle.Pickler(io.BytesIO())
attempt("memo", pickler.dump, [[], Meddler(pickler.clear_memo), "text", "text"])
