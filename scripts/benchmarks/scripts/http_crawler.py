"""Crawl a static site served by http.server on loopback with urllib and a thread pool."""

import functools
import hashlib
import tempfile
import threading
import urllib.error
import urllib.parse
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class Links(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found = []

    def handle_starttag(self, tag, attrs):
        if tag == "a":
            self.found.append(dict(attrs)["href"])


def fetch(path):
    try:
        with opener.open(base + path, timeout=30) as response:
            body, parser = response.read(), Links()
            parser.feed(body.decode())
            links = [urllib.parse.urljoin(path, link) for link in parser.found]
            return path, response.status, hashlib.md5(body).hexdigest(), links
    except urllib.error.HTTPError as error:
        error.close()
        return path, error.code, "", []


opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
with tempfile.TemporaryDirectory() as tmp:
    for n in range(500):
        links = "".join(f'<li><a href="page%20{(n * 7 + k * k) % 520}.html">more</a>' for k in range(12))
        Path(tmp, f"page {n}.html").write_text(f"<h1>Page {n}</h1><ul>{links}</ul>" + "<p>text</p>" * 20)
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=tmp)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base, pages, frontier = f"http://127.0.0.1:{server.server_port}", {}, {"/"}
        with ThreadPoolExecutor(6) as pool:
            while frontier:
                batch = list(pool.map(fetch, sorted(frontier)))
                pages.update((path, (status, digest)) for path, status, digest, _ in batch)
                frontier = {link for *_, links in batch for link in links} - pages.keys()
        server.shutdown()
print("statuses", sorted(Counter(status for status, _ in pages.values()).items()))
print("sha1", hashlib.sha1(repr(sorted(pages.items())).encode()).hexdigest()[:16])
