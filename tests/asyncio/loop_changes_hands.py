"""A loop with open connections goes on working in another thread, and a forked child leaves it intact."""

import asyncio
import os
import socket
import threading

loop = asyncio.new_event_loop()
near, far = socket.socketpair()
reader, writer = loop.run_until_complete(asyncio.open_connection(sock=near))


def hear(line):
    far.sendall(line)
    print(loop.run_until_complete(reader.readline()))


hear(b"in the first thread\nsent ")
for line in (b"early\n", b"in a third thread\n"):
    thread = threading.Thread(target=hear, args=[line])
    thread.start()
    thread.join()
hear(b"back again\n")

if not (child := os.fork()):
    os._exit(asyncio.run(asyncio.sleep(0.001, 7)))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
hear(b"after a fork\n")

writer.close()
loop.run_until_complete(writer.wait_closed())
print(far.recv(1))
far.close()
loop.close()
