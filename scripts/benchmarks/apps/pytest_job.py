"""Run a generated test suite under pytest and summarise outcomes and assertion explanations."""

import contextlib
import io
import os
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import pytest

SUITE = """
import logging, os, warnings
import pytest

@pytest.fixture
def basket():
    items = {"tea": 3, "jam": 2}
    yield items
    items.clear()

@pytest.mark.parametrize("price", range(25))
def test_total(basket, price):
    assert sum(n * price for n in basket.values()) == pytest.approx(5 * price)

def test_output(capfd, caplog, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP", "open")
    (tmp_path / "note").write_text(os.environ["SHOP"])
    os.write(1, (tmp_path / "note").read_bytes())
    logging.getLogger("shop").warning("low on %s", "jam")
    assert (capfd.readouterr().out, caplog.messages) == ("open", ["low on jam"])

def test_errors(basket):
    with pytest.raises(KeyError, match="milk"), pytest.warns(DeprecationWarning):
        warnings.warn("old basket", DeprecationWarning)
        basket["milk"]

def test_wrong_on_purpose(basket):
    assert basket == {"tea": 3, "jam": NUMBER}

@pytest.mark.xfail(raises=ZeroDivisionError)
def test_known_bug():
    assert 1 / 0
"""


class Recorder:
    reports = []

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            why = report.longrepr.reprcrash.message.splitlines()[0] if report.failed else ""
            self.reports.append((report.nodeid, report.outcome, why))


os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
with tempfile.TemporaryDirectory() as tmp, contextlib.chdir(tmp):
    Path("pytest.ini").write_text("[pytest]\n")
    for n in range(10):
        Path(f"test_shop{n}.py").write_text(SUITE.replace("NUMBER", str(n)))
    with contextlib.redirect_stdout(io.StringIO()):
        code = pytest.main(["-q", "--basetemp=scratch", "--junitxml=report.xml"], [Recorder()])
    print("exit", int(code), "junit cases", Path("report.xml").read_text().count("<testcase "))
print(sorted(Counter(outcome for _, outcome, _ in Recorder.reports).items()))
print(next(why for _, _, why in Recorder.reports if why))
print("crc32 %08x" % zlib.crc32(repr(Recorder.reports).encode()))
