"""JSON, CSV and pickles: what is written, what is read back, and what is refused."""

import csv
import io
import json
import pickle
from fractions import Fraction

document = {"text": 'é\n"😀\x7f', "numbers": [1, -2.5e-7, 1 << 70, float("inf")], 3: None, "empty": [{}, ()]}
print(json.dumps(document), json.dumps(document, ensure_ascii=False, separators=",:"), json.loads(json.dumps(document)))
for text in ('{"é": }', "[1 2]", '"\\u12"', '"a\nb"', "[-]", '{"a" 1}'):
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        print(error)

rows = [["a,b", 'say "é"', "", None, 1.5], [""], ["line\nbreak"]]
for options in ({}, {"quoting": csv.QUOTE_NONNUMERIC}, {"doublequote": False, "escapechar": "\\"}):
    csv.writer(out := io.StringIO(), **options).writerows(rows)
    print(repr(out.getvalue()), list(csv.reader(io.StringIO(out.getvalue()), **options)))

shared = [Fraction(1, 3), b"\xff", bytearray(2), {7}, frozenset(), -(1 << 63), 0.5, Fraction]
shared.append((shared,))
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    data = pickle.dumps(shared, protocol)
    copy = pickle.load(io.BufferedReader(io.BytesIO(data)))
    print(data, copy, copy[-1][0] is copy)
for data in (b"", b"K", b"0.", b"h\x05.", b"\xff", b"(a."):
    try:
        pickle.loads(data)
    except (pickle.UnpicklingError, EOFError) as error:
        print(repr(error))
