import asyncio
import contextvars
import os
import signal
import socket

variable = contextvars.ContextVar("variable")


async def main():
    loop = asyncio.get_running_loop()
    events = asyncio.Queue()
    loop.set_exception_handler(lambda loop, context: events.put_nowait(repr(context["exception"])))
    variable.set("inherited")
    loop.call_later(0.02, events.put_nowait, "later")
    loop.call_soon(events.put_nowait, "cancelled").cancel()
    handle = loop.call_soon(lambda: events.put_nowait(variable.get()))
    loop.call_soon(divmod, 1, 0)
    print(isinstance(handle, asyncio.Handle), [await events.get() for _ in range(3)])

    loop.add_signal_handler(signal.SIGUSR1, events.put_nowait, "signal")
    os.kill(os.getpid(), signal.SIGUSR1)
    print(await events.get(), await asyncio.to_thread(variable.get))

    reader, writer = os.pipe()
    loop.add_reader(reader, lambda: events.put_nowait(os.read(reader, 1)))
    os.write(writer, b"ab")
    print(await events.get(), await events.get(), loop.remove_reader(reader))

    left, right = socket.socketpair()
    with left, right:
        left.setblocking(False)
        receiving = asyncio.create_task(loop.sock_recv(left, 9))
        await asyncio.sleep(0)
        right.send(b"bytes")
        print(await receiving)

    child = await asyncio.create_subprocess_exec("cat", stdin=-1, stdout=-1)
    print(await child.communicate(b"through cat"), child.returncode)

    sleeper = asyncio.create_task(asyncio.sleep(60), name="sleeper")
    await asyncio.sleep(0)
    sleeper.cancel("enough")
    print(await asyncio.gather(sleeper, return_exceptions=True), sleeper.cancelled(), sleeper.get_name())


for debug in (False, True):
    asyncio.run(main(), debug=debug)
