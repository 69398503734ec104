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

# The allocator keeps some emptied pages, and a table can double once more as its entries come and go.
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


async def run_server(count: int, seconds: int) -> int:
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

    async def usage_after_clients(port: int, seconds: int) -> tuple[int, int]:
        arguments = [__file__, str(count), str(seconds), str(port)]
        clients = await asyncio.create_subprocess_exec(sys.executable, *arguments)
        if await clients.wait() != 0:
            sys.exit("the clients failed")
        while held:
            await asyncio.sleep(0.1)
        gc.collect()
        await asyncio.sleep(1.5)
        return usage()

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        cold = usage()
        # Tables keep the size that they have grown to, so a leak is measured from the end of a first, short round.
        warm = await usage_after_clients(port, 1)
        after = await usage_after_clients(port, seconds)
    print(f"held {most} connections, served {served}")
    print(f"descriptors: {cold[0]} before, {after[0]} after")
    print(f"heap: {cold[1]} KiB before, {warm[1]} KiB after a first round, {after[1]} KiB at the end")
    return int(most < count or after[0] != cold[0] or after[1] > warm[1] + SPARE_KIB)


def main(count: int = 10_000, seconds: int = 60, port: int = 0) -> int:
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    if port:
        run_clients(port, count, seconds)
        return 0
    return asyncio.run(run_server(count, seconds))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
