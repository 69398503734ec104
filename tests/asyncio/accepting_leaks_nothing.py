"""A server that closes with connections waiting, or runs out of descriptors, leaks none and serves the rest."""

import asyncio
import asyncio.constants
import contextlib
import os
import resource
import socket


def descriptors():
    return len(os.listdir("/proc/self/fd"))


async def greet(reader, writer):
    writer.write(b"%r" % (writer.get_extra_info("peername")[0],))
    writer.close()


async def closes_early(turns):
    server = await asyncio.start_server(greet, "127.0.0.1", 0, backlog=50)
    await asyncio.sleep(0)
    clients = [socket.create_connection(server.sockets[0].getsockname()) for _ in range(20)]
    for _ in range(turns):
        await asyncio.sleep(0.01)
    server.close()
    for client in clients:
        client.close()


async def runs_out():
    asyncio.constants.ACCEPT_RETRY_DELAY = 0.05
    loop, limits, starved = asyncio.get_running_loop(), resource.getrlimit(resource.RLIMIT_NOFILE), asyncio.Event()
    loop.set_exception_handler(lambda loop, context: starved.set())
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        clients = [socket.create_connection(server.sockets[0].getsockname()) for _ in range(5)]
        with contextlib.ExitStack() as fillers:
            with contextlib.suppress(OSError):
                while True:
                    fillers.enter_context(socket.socket())
            await asyncio.wait_for(starved.wait(), 60)
        for client in clients:
            with client:
                client.setblocking(False)
                print(await loop.sock_recv(client, 100))


before = descriptors()
for turns in (0, 10):
    asyncio.run(closes_early(turns))
asyncio.run(runs_out())
print(descriptors() - before)
