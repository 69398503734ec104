"""Draw a colour terminal status report with Rich tables, trees, Markdown and pretty printing."""

import io
import random
import zlib
from dataclasses import dataclass

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.pretty import Pretty
from rich.syntax import Syntax
from rich.table import Table
from rich.tree import Tree


@dataclass
class Service:
    name: str
    region: str
    latency: float
    tags: list


rng = random.Random(5)
regions = ["Zürich", "東京", "São Paulo", "Oregon"]
services = [
    Service(
        f"svc-{n:03}",
        rng.choice(regions),
        round(rng.uniform(1, 900), 1),
        rng.sample(["db", "edge", "batch", "critical", "canary"], 3),
    )
    for n in range(600)
]
console = Console(
    file=io.StringIO(),
    width=90,
    height=30,
    force_terminal=True,
    record=True,
    color_system="truecolor",
    log_time=False,
    log_path=False,
    _environ={},
)
table = Table("Service", "Region", "Latency", "Notes", title="Fleet", row_styles=["", "dim"])
for s in services:
    colour = "red" if s.latency > 600 else "green"
    table.add_row(
        f"[bold]{s.name}[/]",
        s.region,
        f"[{colour}]{s.latency} ms[/]",
        ":rocket: owned by the " + " and the ".join(s.tags) + " teams",
    )
console.print(table)
tree = Tree("regions")
for region in regions:
    branch = tree.add(f"[cyan]{region}")
    for s in services[:150]:
        if s.region == region:
            branch.add(s.name)
console.print(Panel(tree, title="Placement"))
console.print(Pretty(services[:100]))
notes = "".join(
    f"## {s.name}\n\n* **slow** in `{s.region}`\n* see *runbook*\n\n> {s.latency}\n\n" for s in services[:80]
)
console.print(Markdown(notes))
console.print(Syntax("def ok(s):\n    return s.latency < 600\n" * 40, "python", line_numbers=True))
console.log("report finished", {"services": len(services)})
ansi, html = console.file.getvalue(), console.export_html(clear=False)
print("lines", len(console.export_text().splitlines()), "ansi", len(ansi), "html", len(html))
print("crc32 %08x" % zlib.crc32((ansi + html).encode()))
