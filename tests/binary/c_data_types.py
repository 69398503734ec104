import pickle
from ctypes import *
from multiprocessing import sharedctypes


class Point(Structure):
    _fields_ = [("tag", c_char * 3), ("x", c_int), ("low", c_uint, 3), ("high", c_int, 7), ("y", c_double)]


class Header(BigEndianStructure):
    _pack_ = 1
    _fields_ = [("version", c_uint8, 4), ("length", c_uint8, 4), ("port", c_uint16), ("parts", c_int32 * 2)]


class Either(Union):
    _fields_ = [("number", c_float), ("bits", c_uint32)]


class Node(Structure):
    pass


Node._fields_ = [("name", c_char_p), ("next", POINTER(Node))]

point = Point(b"ab", -5, 9, -3, y=0.5)
print(sizeof(Point), alignment(Point), Point.y, point.tag, point.low, point.high, bytes(point))
print(bytes(Header(4, 5, 80, (1, -2))), Either(1.0).bits, pickle.loads(pickle.dumps(point)).x)
print(c_ubyte(300), c_short(40000), c_bool([0]), c_longdouble(0.1).value, c_wchar("é"), py_object([1]).value)
chain = Node(b"first", pointer(Node(b"second")))
print(chain.next[0].name, bool(chain.next.contents.next))

text = create_string_buffer(b"hello", 12)
memset(byref(text, 5), ord("!"), 2)
memmove(addressof(text) + 7, b"world", 3)
print(text.value, string_at(text, 4), cast(text, POINTER(c_short))[:2], wstring_at(create_unicode_buffer("añb")))

storage = bytearray(16)
grid = (c_int16 * 2 * 3).from_buffer(storage, 2)
grid[1][:] = 7, -1
print(storage, memoryview(grid).shape)
print(CFUNCTYPE(c_int, c_int, POINTER(c_int))(lambda a, b: a + b[0])(2, c_int(3)))
print(sharedctypes.RawArray("d", [1, 2])[:], sharedctypes.Value(Point, b"z", 3).x)
for mistake in (lambda: POINTER(c_int)()[0], lambda: grid[3], lambda: Point(b"long"), lambda: c_int("1")):
    try:
        mistake()
    except Exception as error:
        print(type(error).__name__, error)
