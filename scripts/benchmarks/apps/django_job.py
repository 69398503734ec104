"""Serve a database-free Django booking form through middleware, templates and the test client."""

import datetime
import zlib
from collections import Counter

import django
from django import forms
from django.conf import settings
from django.http import JsonResponse
from django.shortcuts import render
from django.test import Client
from django.urls import path

PAGES = {
    "base.html": "<title>{% block title %}{% endblock %}</title>{% block body %}{% endblock %}",
    "book.html": """{% extends "base.html" %}{% load i18n %}{% block title %}{{ room|title }}
{% endblock %}{% block body %}<form action="{% url 'book' room %}">{{ form.as_p }}</form>
{% for b in bookings %}<li class="{% cycle 'a' 'b' %}">{{ b.name|truncatechars:12 }}
{{ b.arrival|date:"l j F Y" }} {{ b.budget|floatformat:"2g" }}</li>
{% empty %}{% translate "None" %}{% endfor %}{% endblock %}""",
}
settings.configure(
    SECRET_KEY="example",
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["testserver"],
    TIME_ZONE="UTC",
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.middleware.locale.LocaleMiddleware",
        "django.middleware.common.CommonMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {
                "loaders": [
                    ("django.template.loaders.cached.Loader", [("django.template.loaders.locmem.Loader", PAGES)])
                ]
            },
        }
    ],
)
django.setup()
bookings = []


class Booking(forms.Form):
    name = forms.CharField(max_length=30)
    email = forms.EmailField()
    arrival = forms.DateField()
    budget = forms.DecimalField(max_digits=7, decimal_places=2, min_value=50)
    board = forms.ChoiceField(choices=[("bb", "Breakfast"), ("hb", "Half board")])


def book(request, room):
    form = Booking(request.POST or None)
    if form.is_valid():
        bookings.append(form.cleaned_data)
        return JsonResponse(form.cleaned_data, status=201)
    return render(request, "book.html", {"form": form, "room": room, "bookings": bookings[-10:]})


urlpatterns = [path("rooms/<slug:room>/", book, name="book")]
client, statuses, crc = Client(), Counter(), 0
for n in range(70):
    headers = {"accept-language": ["en", "de", "fr", "ja"][n % 4]}
    data = {
        "name": f"Guest <{n}>",
        "email": f"g{n}@example.org" if n % 5 else "nope",
        "arrival": datetime.date(2024, 1, 1) + datetime.timedelta(n * 5),
        "budget": f"{n * 37}.50",
        "board": "hb",
    }
    for response in (
        client.get(f"/rooms/sea-{n}", headers=headers, follow=True),
        client.post(f"/rooms/sea-{n}/", data, headers=headers),
    ):
        statuses[response.status_code, response["Content-Language"]] += 1
        crc = zlib.crc32(response.content, crc)
print("responses", sorted(statuses.items()))
print("bookings", len(bookings), "budget", sum(b["budget"] for b in bookings))
print("crc32 %08x" % crc)
