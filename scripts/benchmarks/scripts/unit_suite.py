"""Test a small billing module with unittest, mock and doctest and summarise the results."""

import doctest
import io
import logging
import sys
import time
import unittest
import zlib
from unittest import mock


def split(cents, people):
    """Share a bill fairly.

    >>> split(100, 3)
    [34, 33, 33]
    >>> split(1, 0)
    Traceback (most recent call last):
    ZeroDivisionError: integer division or modulo by zero
    """
    share, extra = divmod(cents, people)
    return [share + (n < extra) for n in range(people)]


class Gateway:
    def charge(self, card, cents, *, currency="EUR"): ...
    async def refund(self, receipt): ...


def pay(gateway, card, cents):
    for attempt in range(3):
        try:
            return gateway.charge(card, cents)
        except ConnectionError:
            logging.getLogger("billing").warning("retry %d", attempt)
            time.sleep(2**attempt)


class BillingTest(unittest.TestCase):
    def test_split(self):
        for cents in range(100):
            with self.subTest(cents=cents):
                self.assertEqual(sum(split(cents, 7)), cents)

    @mock.patch("time.sleep")
    def test_retry(self, sleep):
        gateway = mock.create_autospec(Gateway, instance=True)
        gateway.charge.side_effect = [ConnectionError, ConnectionError, "receipt"]
        with self.assertLogs("billing") as logs:
            self.assertEqual(pay(gateway, "card", 5), "receipt")
        self.assertEqual((sleep.mock_calls, len(logs.output)), ([mock.call(1), mock.call(2)], 2))
        self.assertRaises(TypeError, gateway.charge, "card")

    def test_wrong_on_purpose(self):
        with mock.patch("builtins.open", mock.mock_open(read_data="10 3")), open("bill") as file:
            self.assertEqual(split(*map(int, file.read().split())), [3, 3, 4])


class RefundTest(unittest.IsolatedAsyncioTestCase):
    async def test_refund(self):
        gateway = mock.AsyncMock(Gateway)
        await gateway.refund("receipt")
        gateway.refund.assert_awaited_once_with("receipt")


suite, module = unittest.TestSuite(), sys.modules[__name__]
for _ in range(80):
    suite.addTests([unittest.defaultTestLoader.loadTestsFromModule(module), doctest.DocTestSuite(module)])
result = unittest.TextTestRunner(io.StringIO()).run(suite)
reasons = [text[text.index("AssertionError") :] for _, text in result.failures]
print("ran", result.testsRun, "failures", len(result.failures), "errors", len(result.errors))
print(reasons[0].splitlines()[0])
print("crc32 %08x" % zlib.crc32("".join(reasons).encode()))
