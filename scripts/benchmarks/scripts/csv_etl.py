"""Clean a CSV export of payments and convert it to JSON with exact decimal totals."""

import csv
import hashlib
import itertools
import json
import random
import tempfile
import unicodedata
import uuid
from datetime import date
from decimal import ROUND_HALF_EVEN, Decimal, InvalidOperation
from operator import itemgetter
from pathlib import Path

RATES = {"EUR": Decimal(1), "USD": Decimal("0.9184"), "JPY": Decimal("0.006171")}
NAMES = ["Müller, Jörg", 'Ann "Ace" Lee', " josé  garcía ", "Søren\nKrog", "ＡＣＭＥ Ltd"]
rng, records, rejected = random.Random(2), [], 0
with tempfile.TemporaryDirectory() as tmp:
    source, target = Path(tmp, "payments.csv"), Path(tmp, "payments.jsonl")
    with source.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "payer", "day", "amount", "currency"])
        for n in range(28000):
            amount = f"{rng.randrange(10**7) / 100:,.2f}" if n % 97 else "n/a"
            writer.writerow([n, rng.choice(NAMES), date.fromordinal(738900 + n % 300), amount, rng.choice(list(RATES))])
    with source.open(newline="", encoding="utf-8-sig") as file, target.open("w", encoding="utf-8") as out:
        for row in csv.DictReader(file):
            try:
                euros = Decimal(row["amount"].replace(",", "")) * RATES[row["currency"]]
            except InvalidOperation:
                rejected += 1
                continue
            payer = " ".join(unicodedata.normalize("NFKC", row["payer"]).split()).title()
            record = {
                "key": uuid.uuid5(uuid.NAMESPACE_OID, row["id"]),
                "payer": payer,
                "week": date.fromisoformat(row["day"]).isocalendar().week,
                "euros": euros.quantize(Decimal("0.01"), ROUND_HALF_EVEN),
            }
            out.write(json.dumps(record, default=str, ensure_ascii=False) + "\n")
    data = target.read_bytes()
records = sorted(map(json.loads, data.splitlines()), key=itemgetter("payer", "week"))
totals = {
    payer: f"{sum(Decimal(r['euros']) for r in rows):,}"
    for payer, rows in itertools.groupby(records, itemgetter("payer"))
}
print("records", len(records), "rejected", rejected)
print(json.dumps(totals, indent=2))
print("sha256", hashlib.sha256(data).hexdigest()[:16])
