"""Exercise a Flask ticket tracker with signed cookies, JSON and templates via its test client."""

import io
import zlib
from collections import Counter

from flask import Blueprint, Flask, abort, g, jsonify, redirect, render_template, request
from flask import session, url_for
from jinja2 import DictLoader

app = Flask(__name__)
app.secret_key = "example"
app.jinja_loader = DictLoader(
    {
        "list.html": """<h1>{{ g.user }}</h1>{% for t in tickets %}
<a href="{{ url_for('api.show', number=t.id) }}">{{ t.title }}</a>{% endfor %}"""
    }
)
api, tickets = Blueprint("api", __name__, url_prefix="/api"), []


@app.before_request
def identify():
    g.user = session.get("user", "guest")


@app.post("/login")
def login():
    session["user"] = request.form["user"] + str(len(request.files["avatar"].read()))
    return redirect(url_for("index"))


@app.get("/")
def index():
    return render_template("list.html", tickets=tickets[-request.args.get("last", 5, int) :])


@api.post("/tickets")
def create():
    tickets.append({"id": len(tickets), "title": request.json["title"], "owner": g.user})
    return tickets[-1], 201


@api.get("/tickets/<int:number>")
def show(number):
    return jsonify(tickets[number]) if number < len(tickets) else abort(404)


app.register_blueprint(api)
client, statuses, crc = app.test_client(), Counter(), 0
for n in range(220):
    form = {"user": f"user{n}-", "avatar": (io.BytesIO(b"pixel" * n), "me.png")}
    for response in (
        client.post("/login", data=form, follow_redirects=True),
        client.post("/api/tickets", json={"title": f"Printer <{n}> says “no”"}),
        client.get(f"/api/tickets/{n * 7 % 250}"),
        client.get("/", query_string={"last": 15}),
        client.delete("/api/tickets"),
    ):
        statuses[response.status_code] += 1
        crc = zlib.crc32(response.data, crc)
print("statuses", sorted(statuses.items()))
print("last ticket", ascii(tickets[-1]))
print("crc32 %08x" % crc)
