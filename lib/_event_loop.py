"""asyncio's default event loop: the standard selector loop, on a native ready queue and an io_uring or epoll port."""

import _io_port
import _scheduler
import asyncio
import os
import selectors
import socket
from asyncio import base_events, format_helpers, selector_events, unix_events
from heapq import heapify, heappop
from select import POLLIN, POLLOUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These build on parts of the standard library that its type stubs leave out.
_Selector: "Any" = selectors._PollLikeSelector
_Transport: "Any" = vars(selector_events)["_SelectorSocketTransport"]
_Loop: "Any" = unix_events._UnixSelectorEventLoop
_MANY_TIMERS = 100
# After a read of this size the port receives nothing ahead.
_BULK = 8192


def _open_port() -> "Any":
    backend = os.environ.get("APYTHON_IO_BACKEND") or "auto"
    try:
        return _io_port.Port(backend)
    except OSError as error:
        if backend == "auto":
            raise
        raise RuntimeError(f"APYTHON_IO_BACKEND is {backend}, which cannot start: {error.strerror}") from None


class PortSelector(_Selector):
    _selector_cls = staticmethod(_open_port)
    _EVENT_READ = POLLIN
    _EVENT_WRITE = POLLOUT

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        keys = self._fd_to_key
        return [
            (
                key,
                key.events
                & (selectors.EVENT_READ * (events & POLLIN > 0) | selectors.EVENT_WRITE * (events & POLLOUT > 0)),
            )
            for fd, events in self._selector.wait(timeout)
            if (key := keys.get(fd))
        ]

    def close(self) -> None:
        self._selector.close()
        super().close()


class SocketTransport(_Transport):
    """A stream whose bytes come through the port."""

    _is_in_bulk = False

    def __init__(self, loop: "EventLoop", *args: "Any", **options: "Any") -> None:
        self._port = loop._port
        super().__init__(loop, *args, **options)
        self._port.set_role(self._sock_fd, "stream")

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        super().set_protocol(protocol)
        self._has_own_buffer = isinstance(protocol, asyncio.BufferedProtocol)

    def write(self, data: "Any") -> None:
        if type(data) is not bytes or self._buffer or self._conn_lost or self._eof or self._empty_waiter or not data:
            return super().write(data)
        try:
            sent = self._port.send(self._sock_fd, data)
        except OSError as error:
            return self._fatal_error(error, "Fatal write error on socket transport")
        if sent < len(data):
            self._loop._add_writer(self._sock_fd, self._write_ready)
            self._buffer.append(memoryview(data)[sent:])
            self._maybe_pause_protocol()

    def pause_reading(self) -> None:
        # A bulk transfer pauses after every read, and has usually resumed before the socket is ready again.
        if self._is_in_bulk and self.is_reading() and not self._loop._debug:
            self._paused = True
        else:
            super().pause_reading()

    def resume_reading(self) -> None:
        key = self._paused and not self._closing and self._loop._selector._fd_to_key.get(self._sock_fd)
        if key and key.data[0]:
            self._paused = False
        else:
            super().resume_reading()

    def _read_ready(self) -> None:
        if self._conn_lost:
            return
        if self._paused:
            self._loop._remove_reader(self._sock_fd)
            return
        protocol = self._protocol
        failure = None
        try:
            if self._has_own_buffer:
                failure = "Fatal error: protocol.get_buffer() call failed."
                if not len(buffer := protocol.get_buffer(-1)):
                    raise RuntimeError("get_buffer() returned an empty buffer")
                failure = None
                if count := self._port.receive_into(self._sock_fd, buffer):
                    failure = "Fatal error: protocol.buffer_updated() call failed."
                    protocol.buffer_updated(count)
                    return
            elif data := self._port.receive(self._sock_fd, self.max_size):
                failure = "Fatal error: protocol.data_received() call failed."
                self._is_in_bulk = len(data) >= _BULK
                protocol.data_received(data)
                return
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:
            if failure or not isinstance(error, BlockingIOError | InterruptedError):
                self._fatal_error(error, failure or "Fatal read error on socket transport")
        else:
            self._read_ready__on_eof()

    def _call_connection_lost(self, error: BaseException | None) -> None:
        self._port.set_role(self._sock_fd, None)
        super()._call_connection_lost(error)


class Listener:
    """Stands in for a listening socket, whose connections come through the port."""

    def __init__(self, port: "Any", sock: socket.socket) -> None:
        self._port, self._sock = port, sock

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._sock, name)

    def accept(self) -> "tuple[socket.socket, Any]":
        sock = self._sock
        if (fd := self._port.accept(sock.fileno())) is None:
            return sock.accept()
        connection = socket.socket(sock.family, sock.type, sock.proto, fd)
        try:
            return connection, connection.getpeername()
        except OSError:
            return connection, None


def report_failure(handle: "Any", error: BaseException) -> None:
    """Give the exception of a handle's callback to its loop's handler."""
    source = format_helpers._format_callback_source(handle._callback, handle._args)
    handle._loop.call_exception_handler(
        {"message": f"Exception in callback {source}", "exception": error, "handle": handle}
    )


class EventLoop(_scheduler.Scheduler, _Loop):
    def __init__(self) -> None:
        try:
            selector = PortSelector()
        except BaseException:
            self._closed = True
            raise
        self._port = selector._selector
        _Loop.__init__(self, selector)

    def _make_socket_transport(self, sock: "Any", *args: "Any", **options: "Any") -> SocketTransport:
        self._ensure_fd_no_transport(sock)
        return SocketTransport(self, sock, *args, **options)

    def _start_serving(self, protocol_factory: object, sock: "Any", *args: object, **options: object) -> None:
        # asyncio comes here again with the stand-in, after it has run out of descriptors.
        if type(sock) is socket.socket:
            self._port.set_role(sock.fileno(), "listener")
            sock = Listener(self._port, sock)
        super()._start_serving(protocol_factory, sock, *args, **options)

    def _stop_serving(self, sock: socket.socket) -> None:
        self._remove_reader(sock.fileno())
        self._port.set_role(sock.fileno(), None)
        super()._stop_serving(sock)

    def _drop_cancelled_timers(self) -> None:
        timers = self._scheduled
        if len(timers) > _MANY_TIMERS and 2 * self._timer_cancelled_count > len(timers):  # type: ignore[has-type]
            for timer in timers:
                timer._scheduled = not timer._cancelled
            timers[:] = [timer for timer in timers if timer._scheduled]
            heapify(timers)
            self._timer_cancelled_count = 0
        while timers and timers[0]._cancelled:
            self._timer_cancelled_count -= 1
            heappop(timers)._scheduled = False

    def _run_once(self) -> None:
        if self._debug:
            super()._run_once()
            return
        ready, timers, keys = self._ready, self._scheduled, self._selector._fd_to_key
        if self._timer_cancelled_count:
            self._drop_cancelled_timers()
        timeout = None
        if ready or self._stopping:
            timeout = 0
        elif timers:
            timeout = min(timers[0]._when - self.time(), base_events.MAXIMUM_SELECT_TIMEOUT)  # type: ignore[attr-defined]

        for fd, events in self._port.wait(timeout):
            if key := keys.get(fd):
                reader, writer = key.data
                if events & POLLIN and reader is not None:
                    self._remove_reader(fd) if reader._cancelled else ready.append(reader)
                if events & POLLOUT and writer is not None:
                    self._remove_writer(fd) if writer._cancelled else ready.append(writer)
        key = reader = writer = None

        if timers:
            now = self.time() + self._clock_resolution
            while timers and timers[0]._when < now:
                timers[0]._scheduled = False
                ready.append(heappop(timers))
        self._run_ready()


vars(unix_events)["_UnixDefaultEventLoopPolicy"]._loop_factory = EventLoop
