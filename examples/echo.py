"""An asyncio server on loopback, and a hundred clients that talk to it at once."""

import asyncio


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async for line in reader:
        writer.write(line.upper())
        await writer.drain()
    writer.close()


async def ask(port: int, text: str) -> str:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(f"{text}\n".encode())
    writer.write_eof()
    reply = await reader.read()
    writer.close()
    return reply.decode().strip()


async def main() -> None:
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        replies = await asyncio.gather(*(ask(port, f"client {number}") for number in range(100)))
    print(len(replies), "replies, the last:", replies[-1])


asyncio.run(main())
