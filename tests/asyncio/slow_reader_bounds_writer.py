import asyncio
import socket


async def main():
    (reader, unused), (_, writer) = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
    written = 0

    async def flood():
        nonlocal written
        while True:
            writer.write(bytes(1000))
            written += 1000
            await writer.drain()

    task = asyncio.create_task(flood())
    for _ in range(3000):
        await asyncio.sleep(0)
    print(written < 4 << 20, writer.transport.get_write_buffer_size() < 70_000)
    task.cancel()
    writer.close()
    print(len(await reader.read()) == written)
    unused.close()


asyncio.run(main())
