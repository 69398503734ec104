"""Hold many loopback connections to an asyncio server while clients drop at random, and check that nothing leaks.

Usage: apython scripts/hold_connections.py [CONNECTIONS [SECONDS]]
"""

import asyncio
import gc
import os
import random
import resource
import socket
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path

# The allocator keeps some emptied pages, and tables keep the size that they have grown to.
SPARE_KIB = 8 << 10


def run_clients(port: int, count: int, seconds: float) -> None:
    def connect() -> socket.socket:
        client = socket.create_connection(("127.0.0.1", port))
        client.sendall(b"hello\n")
        assert client.recv(100) == b"hello\n"
        return client

    clients = [connect() for _ in range(count)]
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        place = random.randrange(count)
        clients[place].sendall(random.choice([b"", b"half a line", b"an unread answer\n"]))
        # A reset leaves no port waiting to be reused.
        clients[place].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", random.random() < 0.8, 0))
        clients[place].close()
        clients[place] = connect()
        time.sleep(0.001)


def usage() -> tuple[int, int]:
    """Return the open descriptors, and the KiB of heap in use."""
    status = Path("/proc/self/status").read_text().split()
    return len(os.listdir("/proc/self/fd")), int(status[status.index("RssAnon:") + 1])


async def run_server(count: int, seconds: float) -> int:
    held = most = served = 0

    async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal held, most, served
        held, served = held + 1, served + 1
        most = max(most, held)
        with suppress(ConnectionError):
            while line := await reader.readline():
                writer.write(line)
                await writer.drain()
        writer.close()
        held -= 1

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        before = usage()
        port = server.sockets[0].getsockname()[1]
        clients = await asyncio.create_subprocess_exec(sys.executable, __file__, str(count), str(seconds), str(port))
        status = await clients.wait()
        while held:
            await asyncio.sleep(0.1)
        gc.collect()
        await asyncio.sleep(1.5)
        after = usage()
    print(f"held {most} connections, served {served}")
    print(f"descriptors: {before[0]} before, {after[0]} after; heap: {before[1]} KiB before, {after[1]} KiB after")
    return int(status != 0 or most < count or after[0] != before[0] or after[1] > before[1] + SPARE_KIB)


def main(count: int = 10_000, seconds: int = 60, port: int = 0) -> int:
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    if port:
        run_clients(port, count, seconds)
        return 0
    return asyncio.run(run_server(count, seconds))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
