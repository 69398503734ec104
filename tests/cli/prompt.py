"""On a terminal, the prompt edits, indents, completes, recalls, searches and takes pastes."""

import os
import pty
import re
import sys
import tempfile

# Each line is typed key by key, and prints what is inside its angle brackets.
TYPED = [
    "print('<%d>' % 13)\x1b[D\x1b[D2\r",
    "def double(n):\rreturn 2 * n\r\r",
    "print('<%d>' % doub\t4))\r",
    "\x1b[A\x7f\x7f\x7f5))\r",
    "\x12123\r",
    "dropped\x03",
    "print('<%s>' % '漢字')\x1b[D\x1b[D\x7f\r",
    "import xml.etree.ElementP\t as found; print('<%s>' % found.__name__)\r",
    "6 * 7\r",
]
PASTED = "\x1b[200~if _:\r    a = _\r\r    a += 1\rprint('<%d>' % a)\x1b[201~\r"


def read_until(terminal, ending):
    output = b""
    while not re.search(ending, output):
        output += os.read(terminal, 4096)
    for result in re.findall(r"<([^%>]+)>\r\n", output.decode()):
        print(ascii(result))


def session(history, entries):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(sys.executable, [sys.executable, "-q"], {"TERM": "xterm", "PYTHON_HISTORY": history})
    drawn = rb"\x1b\[\d+G$"
    read_until(terminal, drawn)
    for *keys, last in entries:
        for key in keys:
            os.write(terminal, key.encode())
            read_until(terminal, drawn)
        os.write(terminal, last.encode())
        read_until(terminal, rb"(?s)\?2004h.*" + drawn)
    os.write(terminal, b"\x04")
    print(os.waitpid(pid, 0)[1])


def keys_of(text):
    return re.findall(r"\x1b\[.|.", text, re.DOTALL)


with tempfile.TemporaryDirectory() as root:
    session(f"{root}/history", [*map(keys_of, TYPED), [PASTED]])
    session(f"{root}/history", [keys_of("\x12123\r")])
