"""Random text through CSV readers of many dialects, and the rows through writers."""

import csv
import io
from random import Random
from typing import Any

ALLOWED = (csv.Error, ValueError)
COMPARED = True

PIECES = [*",,,;\t \"'\\é\n", "\r\n", "word", "12", "a field that is longer than a vector"]
CHOICES: dict[str, list[Any]] = {
    "delimiter": [*";\té "],
    "quotechar": ["'"],
    "escapechar": ["\\"],
    "doublequote": [False],
    "skipinitialspace": [True],
    "strict": [True],
    "lineterminator": ["\n", "d"],
    "quoting": [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC, csv.QUOTE_NONE],
}


def generate(random: Random) -> tuple[str, dict[str, Any]]:
    dialect = {name: random.choice(values) for name, values in CHOICES.items() if random.random() < 0.2}
    return "".join(random.choices(PIECES, k=random.randint(0, 14))), dialect


def run(case: tuple[str, dict[str, Any]]) -> object:
    text, dialect = case
    rows, output = list(csv.reader(io.StringIO(text, newline=""), **dialect)), io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return rows, output.getvalue()
