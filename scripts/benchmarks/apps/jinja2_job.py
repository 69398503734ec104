"""Render a static shop catalogue with Jinja2 inheritance, macros, filters and a sandbox."""

import random
import zlib

from jinja2 import DictLoader, Environment, StrictUndefined, UndefinedError
from jinja2.sandbox import SandboxedEnvironment, SecurityError

TEMPLATES = {
    "base.html": "<html><title>{% block title %}Shop{% endblock %}</title>\n"
    "<body>{% block body %}{% endblock %}<footer>{{ note|wordwrap(30) }}</footer></body></html>",
    "macros.html": """{% macro row(p, cls) -%}
<tr class="{{ cls }}"><td>{{ p.name|title|truncate(24) }}</td><td>{{ p.cents|money }}</td>
<td>{{ p.tags|sort|join(", ") }}</td><td>{{ p.stock or "sold out" }}</td></tr>{%- endmacro %}""",
    "page.html": """{% extends "base.html" %}{% from "macros.html" import row %}
{% block title %}{{ super() }} - page {{ number }}{% endblock %}
{% block body %}{% set ns = namespace(value=0) %}
{% for kind, items in products|groupby("kind") %}<h2>{{ kind|upper }} ({{ items|length }})</h2>
{% for p in items|sort(attribute="cents") %}{{ row(p, loop.cycle("odd", "even")) }}
{% set ns.value = ns.value + p.cents * p.stock %}{% endfor %}{% endfor %}
<p>{{ ns.value|money }}</p><script>{{ products[:3]|tojson }}</script>{% endblock %}""",
    "broken.html": "line one\nline two\n{{ customer.name }}",
}
rng = random.Random(1)
words = "oak steel <mini> deluxe lamp chair table café rug R&D shelf".split()
products = [
    {
        "name": " ".join(rng.sample(words, 4)),
        "cents": rng.randrange(99, 250000),
        "kind": rng.choice(["home", "garden", "office"]),
        "tags": rng.sample(words, 3),
        "stock": rng.randrange(5),
    }
    for _ in range(12000)
]
env = Environment(loader=DictLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
env.filters["money"] = lambda cents: f"${cents / 100:,.2f}"
env.globals["note"] = "Prices include tax. Delivery takes three to five working days."
pages = [
    env.get_template("page.html").render(number=n, products=products[start : start + 50])
    for n, start in enumerate(range(0, len(products), 50), 1)
]
sandbox = SandboxedEnvironment()
for n, product in enumerate(products[:200]):
    source = "Offer %d: {{ p.name }}{%% if p.stock > %d %%} in stock{%% endif %%}" % (n, n % 4)
    pages.append(sandbox.from_string(source).render(p=product))
try:
    sandbox.from_string("{{ p._private.value }}").render(p=type("P", (), {"_private": 1})())
except SecurityError as error:
    print("sandbox:", error)
try:
    env.get_template("broken.html").render()
except UndefinedError as error:
    tb, lines = error.__traceback__, []
    while tb:
        if tb.tb_frame.f_code.co_filename == "<template>":
            lines.append(tb.tb_lineno)
        tb = tb.tb_next
    print("error:", error, "at template line", lines)
text = "\n".join(pages)
print("documents", len(pages), "characters", len(text))
print("crc32 %08x" % zlib.crc32(text.encode()))
