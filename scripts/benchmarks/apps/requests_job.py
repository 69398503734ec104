"""Page through a loopback REST API with Requests, using cookies, gzip, retries and uploads."""

import gzip
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import requests
from urllib3.util import Retry

failed_once = set()


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {**headers, "Content_Length": len(body)}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/login":
            return self.reply(302, Location="/items?page=0", Set_Cookie="user=ada; Path=/")
        page = int(parse_qs(url.query)["page"][0])
        if page % 10 == 3 and page not in failed_once:
            failed_once.add(page)
            return self.reply(503)
        rows = [{"id": page * 40 + n, "by": self.headers["Cookie"]} for n in range(40)]
        link = {"Link": f'</items?page={page + 1}>; rel="next"'} if page < 549 else {}
        self.reply(
            200,
            gzip.compress(json.dumps(rows).encode()),
            Content_Encoding="gzip",
            Content_Type="application/json",
            **link,
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(201, f"stored {body.count(b'user=ada')} rows".encode(), Content_Type="text/plain")

    def log_message(self, *args):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
base, items, path = f"http://127.0.0.1:{server.server_port}", [], "/login"
with requests.Session() as client:
    client.trust_env = False
    client.mount("http://", requests.adapters.HTTPAdapter(max_retries=Retry(2, status_forcelist=[503])))
    while path:
        response = client.get(base + path, timeout=30)
        response.raise_for_status()
        items += response.json()
        path = response.links.get("next", {}).get("url")
    export = json.dumps(items)
    print(client.post(base + "/upload", files={"file": ("items.json", export)}, timeout=30).text)
server.shutdown()
server.server_close()
print("items", len(items), "retried pages", len(failed_once))
print("crc32 %08x" % zlib.crc32(export.encode()))
