"""The tokenize module sees comments, continuations, long strings and f-strings as CPython's does."""

import io
import tokenize

SOURCES = ["if é:  # c\n\n    x = '''a\nb''' \\\n  + 1\ny", "f'a{b!r:>{c}}{{'\n", "(\n1)\r\n", "# only", "", "(1,\n"]

for source in SOURCES:
    try:
        for token in tokenize.generate_tokens(io.StringIO(source, newline="").readline):
            print(ascii(tuple(token)))
    except tokenize.TokenError as error:
        print(error)
