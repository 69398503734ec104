import os
import select
import selectors
import socket

from _show import show

with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 5) as client:
    peer, address = server.accept()
    with peer, selectors.DefaultSelector() as selector:
        selector.register(peer, selectors.EVENT_READ)
        print(address == client.getsockname(), selector.select(0))
        client.sendall(b"ping\n")
        print(len(selector.select(5)), select.select([peer], [], [], 5)[0] == [peer], peer.recv(99))
        client.settimeout(0.01)
        show(lambda: client.recv(1))
        client.setblocking(False)
        show(lambda: client.recv(1))

left, right = socket.socketpair()
with left, right:
    reader, writer = os.pipe()
    socket.send_fds(left, [b"a", b"b"], [writer])
    data, (passed,), *_ = socket.recv_fds(right, 9, 1)
    os.write(passed, data)
    print(os.read(reader, 9))
print(socket.getaddrinfo("127.1", 80, type=socket.SOCK_STREAM), socket.inet_ntop(socket.AF_INET6, bytes(15) + b"\1"))
show(lambda: socket.getaddrinfo("name", 80, flags=socket.AI_NUMERICHOST), lambda: socket.inet_aton("1.2.3.256"))
