import asyncio
import hashlib
import os
import random

rng = random.Random(2)
payload = rng.randbytes(3_000_000)


async def echo(reader, writer):
    while chunk := await reader.read(rng.choice([1, 100, 70_000])):
        writer.write(chunk)
        await writer.drain()
    writer.close()


async def send(writer):
    offset = 0
    while offset < len(payload):
        size = rng.choice([1, 50, 9000, 300_000])
        writer.write(payload[offset : offset + size])
        offset += size
        await writer.drain()
    writer.write_eof()


class Pausing(asyncio.BufferedProtocol):
    """Takes small bites, and stops reading after each."""

    def __init__(self):
        self.digest, self.buffer = hashlib.sha256(), bytearray(3000)
        self.ended = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        transport.write(payload)
        transport.write_eof()

    def get_buffer(self, hint):
        return self.buffer

    def buffer_updated(self, count):
        self.digest.update(self.buffer[:count])
        self.transport.pause_reading()
        asyncio.get_running_loop().call_soon(self.transport.resume_reading)

    def connection_lost(self, error):
        self.ended.set_result(self.digest.digest())


async def main():
    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        address = server.sockets[0].getsockname()
        reader, writer = await asyncio.open_connection(*address)
        sender, received = asyncio.create_task(send(writer)), bytearray()
        while not reader.at_eof():
            try:
                async with asyncio.timeout(rng.choice([0, 1])):
                    received += await reader.read(50_000)
            except TimeoutError:
                pass
        await sender
        writer.close()
        await writer.wait_closed()
        _, protocol = await asyncio.get_running_loop().create_connection(Pausing, *address)
        print(received == payload, await protocol.ended == hashlib.sha256(payload).digest())


before = len(os.listdir("/proc/self/fd"))
asyncio.run(main())
print(len(os.listdir("/proc/self/fd")) - before)
