"""Highlight source listings in eight languages to HTML, ANSI and LaTeX with Pygments."""

import zlib
from collections import Counter

import pygments
from pygments.formatters import HtmlFormatter, LatexFormatter, Terminal256Formatter
from pygments.lexers import get_lexer_for_filename

SNIPPETS = {
    "stock.py": '@cache\ndef reorder_N(items, limit=N):\n    """Low stock."""\n'
    '    return [f"{i.sku!r:>8}" for i in items if i.count < limit * 1.5e0]  # why\n',
    "ring.c": "#define CAP_N N\nstatic int push_N(struct ring *r, const char *s) {\n"
    '    if (r->len >= 0xN) return -1; /* full */\n    printf("%s\\n", s); return 0;\n}\n',
    "cart.js": "export const total_N = async (xs) => {\n"
    "  const m = /^sku-\\d+$/i; return `sum ${xs.filter(x => m.test(x)).length + N}`;\n};\n",
    "report.sql": "SELECT c.name, SUM(o.total) AS t_N FROM customers c JOIN orders o\n"
    "  ON o.cid = c.id WHERE o.state <> 'void' GROUP BY 1 HAVING COUNT(*) > N;\n",
    "index.html": '<div id="dN" class="card"><a href="/p?id=N">caf&eacute;</a>'
    "<style>#dN { color: #c0ffee; margin: Npx }</style></div>\n",
    "deploy.yaml": "service_N:\n  image: 'app:N'\n  ports: [80, N]\n  run: |\n    echo ready\n",
    "backup.sh": 'for f in "$HOME"/*.N; do\n  [ -f "$f" ] && gzip -9 "${f%.*}" || exit N\ndone\n',
    "parse.rs": "pub fn parse_N<'a>(s: &'a str) -> Result<u32, Error> {\n"
    "    match s.len() { 0 => Err(Error::Empty), n => Ok(n as u32 + N) }\n}\n",
}
formatters = [
    HtmlFormatter(linenos="table", style="monokai"),
    Terminal256Formatter(style="native"),
    LatexFormatter(),
]
crc = zlib.crc32(formatters[0].get_style_defs(".code").encode())
for filename, snippet in SNIPPETS.items():
    source = "".join(snippet.replace("_N", f"_{n}").replace(" N", f" {n}") for n in range(130))
    lexer = get_lexer_for_filename(filename)
    tokens = list(lexer.get_tokens(source))
    for formatter in formatters:
        crc = zlib.crc32(pygments.format(tokens, formatter).encode(), crc)
    kinds = Counter(str(kind) for kind, text in tokens if text.strip())
    print(f"{lexer.name:<11}{len(tokens):>6} tokens, most common {kinds.most_common(1)[0]}")
print("crc32 %08x" % crc)
