"""Serve a length-prefixed key-value protocol to concurrent asyncio clients on loopback."""

import asyncio
import contextlib
import contextvars
import json
import struct
import zlib

HEADER = struct.Struct("!I")
who = contextvars.ContextVar("who")
store = {}


async def send(writer, message):
    payload = json.dumps(message).encode()
    writer.write(HEADER.pack(len(payload)) + payload)
    await writer.drain()


async def receive(reader):
    (size,) = HEADER.unpack(await reader.readexactly(HEADER.size))
    return json.loads(await reader.readexactly(size))


async def serve(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
        while True:
            match await receive(reader):
                case ["add", key, amount]:
                    store[key] = store.get(key, 0) + amount
                    await send(writer, store[key])
                case ["stall"]:
                    pass


async def client(number, port, slots, results):
    who.set(f"client{number:02}")
    async with slots:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for n in range(250):
            await send(writer, ["add", f"{who.get()}:{n % 9}", n * number])
            await results.put((who.get(), n, await asyncio.wait_for(receive(reader), 30)))
        await send(writer, ["stall"])
        try:
            async with asyncio.timeout(0.005):
                await receive(reader)
        except TimeoutError:
            await results.put((who.get(), 250, "timed out"))
        writer.close()
        await writer.wait_closed()


async def main():
    slots, results = asyncio.Semaphore(10), asyncio.Queue()
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        async with asyncio.TaskGroup() as group:
            for number in range(40):
                group.create_task(client(number, server.sockets[0].getsockname()[1], slots, results))
    replies = sorted(results.get_nowait() for _ in range(results.qsize()))
    print("replies", len(replies), "keys", len(store), "total", sum(store.values()))
    print("crc32 %08x" % await asyncio.to_thread(zlib.crc32, repr(replies).encode()))


asyncio.run(main())
