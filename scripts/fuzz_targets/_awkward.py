"""Awkward arguments, and random calls of every native function and method that leaves the system alone."""

import functools
import importlib
import inspect
import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

# The receiver, the attribute, the arguments and the keyword arguments, all as source.
Call = tuple[str, str, list[str], dict[str, str]]

MODULES = """builtins math cmath itertools _functools _operator _collections _heapq _bisect array _struct binascii
_codecs _json _pickle _csv _datetime _decimal _random _sre _string unicodedata zlib _bz2 _lzma _md5 _sha1 _sha2 _sha3
_blake2 _io _weakref _contextvars _abc marshal _elementtree pyexpat _statistics _stat types re""".split()
# These act on the system or on the interpreter, or give what differs from run to run.
LEFT_OUT = """open open_code FileIO input print breakpoint help exit quit copyright credits license exec eval globals
locals vars dir id hash __import__ __build_class__ __loader__ register unregister register_error register_dialect
unregister_dialect field_size_limit list_dialects setcontext getcontext localcontext now utcnow today _set_factories
get_cache_token _abc_init _abc_register _reset_caches _reset_registry _get_dump __sizeof__ __alloc__ __hash__ __dir__
__doc__ __subclasses__ __dict__ __class__ __globals__ __builtins__ __init_subclass__ __subclasshook__ buffer_info
__vectorcalloffset__ _finalizing seed Random copy_context f_back f_globals f_builtins find_class""".split()

RECEIVERS = r"""7 ; -2**70 ; True ; 1.5 ; 1+2j ; 'a b,c' ; 'é€𝄞 x' ; b'a b,c' ; bytearray(b'a b,c') ; [3, 1, 2]
(3, 1, 2) ; {1: 2, 'a': 3} ; {1, 2, 3} ; frozenset({1, 2}) ; range(1, 9, 2) ; range(2**70) ; slice(1, 5, 2) ; None
object() ; memoryview(bytearray(8)) ; memoryview(bytes(24)).cast('i', (2, 3)) ; memoryview(b'abcdef')[::-2] ; released()
{1: 2}.keys() ; {1: 2}.items() ; {1: 2}.values() ; iter({1: 2}.items()) ; iter([1, 2]) ; reversed([1, 2]) ; iter('aé')
iter((1, 2)) ; iter({1}) ; iter(range(5)) ; iter(range(2**70)) ; iter(b'ab') ; iter(bytearray(2)) ; reversed('ab')
enumerate('ab') ; zip('ab', 'c') ; map(str, 'ab') ; filter(None, 'ab') ; iter(int, 1) ; (n for n in [1, 2])
(lambda a, b=1: a) ; (lambda: 0).__code__ ; Plain().method ; Plain() ; type('New', (Plain,), {}) ; super(Plain, Plain())
property(len) ; classmethod(len) ; staticmethod(len) ; [].append ; list.append ; int.__add__ ; (1).__add__ ; list[int]
int | str ; types.CellType(1) ; types.SimpleNamespace(a=1) ; types.MappingProxyType({1: 2}) ; types.ModuleType('m')
ValueError(1) ; OSError(2, 'a', 'b') ; SyntaxError('a', ('b', 1, 2, 'c')) ; StopIteration(1) ; ImportError('a')
UnicodeEncodeError('a', 'bc', 0, 1, 'd') ; UnicodeDecodeError('a', b'bc', 0, 1, 'd') ; ExceptionGroup('a', [KeyError()])
_collections.deque([3, 1, 2]) ; _collections.deque([3, 1], 2) ; _collections.OrderedDict(a=1, b=2)
_collections.defaultdict(list, a=[]) ; iter(_collections.deque([1])) ; _collections.OrderedDict(a=1).items()
array.array('i', [3, 1, 2]) ; array.array('d', [1.5]) ; array.array('u', 'ab') ; iter(array.array('b', [1]))
itertools.count(1) ; itertools.cycle('ab') ; itertools.repeat(1, 3) ; itertools.chain('a', 'b') ; itertools.tee('ab')[0]
itertools.islice('abcd', 1, 3) ; itertools.product('ab', 'c') ; itertools.permutations('abc', 2)
itertools.pairwise('abc') ; itertools.combinations('abc', 2) ; itertools.combinations_with_replacement('ab', 2)
itertools.groupby('aab') ; itertools.accumulate([1, 2]) ; itertools.zip_longest('a', 'bc')
itertools.dropwhile(bool, [1, 0]) ; _functools.partial(max, 1) ; _functools.cmp_to_key(max)(1)
_functools._lru_cache_wrapper(str, 2, False, lambda *a: a) ; _operator.itemgetter(0, 1) ; _operator.attrgetter('real')
_operator.methodcaller('count', 1) ; _struct.Struct('<ih3s') ; _io.BytesIO(b'ab\ncd') ; _io.StringIO('aé\ncd')
_io.BufferedReader(_io.BytesIO(b'ab\ncd'), 2) ; _io.BufferedWriter(_io.BytesIO(), 2)
_io.BufferedRandom(_io.BytesIO(b'ab\ncd'), 2) ; _io.BufferedRWPair(_io.BytesIO(b'ab'), _io.BytesIO())
_io.TextIOWrapper(_io.BytesIO(b'ab\r\ncd'), 'utf-8') ; _io.IncrementalNewlineDecoder(None, True)
re.compile('(a)(?P<b>b)?') ; re.match('(a)(?P<b>b)?', 'ac') ; re.compile(b'a*').scanner(b'aab')
_datetime.date(2024, 2, 29) ; _datetime.time(1, 2, 3) ; _datetime.timedelta(1, 2, 3)
_datetime.datetime(2024, 2, 29, 1, tzinfo=_datetime.UTC) ; _datetime.timezone(_datetime.timedelta(hours=1))
_decimal.Decimal('1.50') ; _decimal.Decimal('NaN') ; _decimal.Context(5) ; _random.Random(1) ; _md5.md5()
_sha3.shake_128() ; _blake2.blake2b() ; zlib.compressobj() ; zlib.decompressobj() ; _bz2.BZ2Decompressor()
_lzma.LZMADecompressor() ; _pickle.Pickler(_io.BytesIO()) ; _pickle.Unpickler(_io.BytesIO(b'K\1.'))
_pickle.PickleBuffer(b'ab') ; _csv.reader(['a,b']) ; _csv.writer(_io.StringIO()) ; _weakref.ref(Plain)
_weakref.proxy(Plain) ; _contextvars.ContextVar('v') ; _contextvars.Context() ; _elementtree.TreeBuilder()
pyexpat.ParserCreate() ; _elementtree.Element('a', {'b': 'c'})"""
ORDINARY = r"""0 ; 1 ; 2 ; 3 ; -1 ; 10 ; 0.5 ; None ; True ; '' ; 'a' ; 'a b' ; 'utf-8' ; 'i' ; b'' ; b'a' ; b'abcdefgh'
[] ; [2, 1] ; () ; (1, 2) ; ('a', 'b') ; {} ; {'a': 1} ; {1} ; str ; (lambda *a, **k: a) ; slice(1, 3) ; bytearray(9)"""
AWKWARD = r"""-2 ; 255 ; 256 ; 0x110000 ; 2**31 ; -2**31 - 1 ; 2**50 ; 2**62 ; 2**63 - 1 ; -2**63 ; 2**63 ; 2**64
-10**30 ; math.inf ; math.nan ; -0.0 ; 1e308 ; 5e-324 ; 1j ; '\0' ; '\ud800' ; '𝄞' * 3 ; '{0}{a!r:>{1}}%s%(a)d'
b'\xff\0\x80' ; ... ; NotImplemented ; [[]] ; [None] * 3 ; [(1, 2), (3,)] ; ((), (), ()) ; (None,) * 4 ; (-1, 2**63)
{1: []} ; looped() ; slice(None, None, -1) ; slice(2**70, -2**70, -2**63) ; slice(0, 0, 0)
slice(None, None, 2**63 - 1) ; type ; int ; KeyError ; Index(1) ; Index(-2**63) ; Index('a') ; Sized(2**62) ; Sized(-1)
Failing() ; iter([1, 2]) ; iter([[1], 'a', None])"""


def sources(table: str) -> list[str]:
    return re.split(" ; |\n", table)


FINITE = [each for each in sources(RECEIVERS) if not re.search(r"range\(2\*\*|count\(1|cycle|iter\(int", each)]


class Plain:
    def method(self, *args: object) -> object:
        return args


class Index:
    def __init__(self, value: int) -> None:
        self.value = value

    def __index__(self) -> int:
        return self.value


class Sized(Index):
    """A sequence of two items that lies about its length."""

    def __len__(self) -> int:
        return self.value

    def __getitem__(self, index: int) -> int:
        return (1, 2)[index]


class Failing:
    def fail(self, *args: object) -> Any:
        raise ZeroDivisionError

    __eq__ = __lt__ = __gt__ = __hash__ = __bool__ = __index__ = __float__ = __iter__ = __call__ = __str__ = fail


def released() -> memoryview:
    with memoryview(b"ab") as view:
        return view


def looped() -> list[object]:
    items: list[object] = []
    items.append(items)
    return items


def subclassed(value: Any) -> object:
    """Return a value as an instance of a subclass, if its type allows that."""
    try:
        return type("Sub", (type(value),), {})(value)
    except TypeError:
        return value


def blank(value: object) -> object:
    """Return an object of the same type whose __init__ has not run."""
    return type(value).__new__(type(value))


NAMESPACE = globals() | {name: importlib.import_module(name) for name in MODULES}


@functools.cache
def attributes(receiver: str) -> list[str]:
    value = eval(receiver, NAMESPACE)
    names = [name for name in dir(value) if name not in LEFT_OUT]
    if receiver in MODULES:
        return [name for name in names if callable(item := getattr(value, name)) and not inspect.isfunction(item)]
    return [name for name in names if name not in vars(object) or name in vars(type(value))]


@functools.cache
def parameters(receiver: str, name: str) -> list[inspect.Parameter] | None:
    with suppress(Exception):
        found = list(inspect.signature(getattr(eval(receiver, NAMESPACE), name)).parameters.values())
        if not any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in found):
            return found
    return None


@functools.cache
def callees() -> list[tuple[str, str]]:
    return [(receiver, name) for receiver in MODULES + sources(RECEIVERS) for name in attributes(receiver)]


def random_call(random: Random, extra: list[str]) -> Call:
    """Choose a call. `extra` has more arguments to choose from."""
    receiver, name = random.choice(callees())
    wanted, is_module = parameters(receiver, name), receiver in MODULES

    def argument() -> str:
        kinds = [sources(ORDINARY)] * 4 + [sources(AWKWARD)] * 2 + [FINITE] + [extra] * 4 * bool(extra)
        source = random.choice(random.choice(kinds + [[receiver, "receiver"]] * (not is_module)))
        return f"subclassed({source})" if random.random() < 0.05 else source

    keywords = {}
    if wanted is None:
        count = random.choice([0, 1, 1, 1, 2, 2, 3, 4])
    else:
        positional = [each for each in wanted if each.kind != each.KEYWORD_ONLY]
        count = random.randint(sum(each.default is each.empty for each in positional), len(positional))
        named = [each for each in wanted[count:] if each.kind != each.POSITIONAL_ONLY]
        keywords = {each.name: argument() for each in named if random.random() < 0.3}
    arguments = [argument() for _ in range(count)]
    if not is_module:
        if name in ("__setattr__", "__delattr__", "__getattribute__"):
            arguments[:1] = [repr(random.choice(attributes(receiver)))]
        receiver = random.choices([receiver, f"subclassed({receiver})", f"blank({receiver})"], [8, 1, 1])[0]
    return receiver, name, arguments, keywords


def perform(call: Call, operands: list[object], ready: Callable[[], None] = lambda: None, **names: object) -> object:
    """Make a call, or read or set the attribute if it is no method. Fill `operands` and call `ready` first."""
    source, name, arguments, keywords = call
    receiver = names["receiver"] = eval(source, NAMESPACE, names)
    args = [eval(each, NAMESPACE, names) for each in arguments]
    kwargs = {key: eval(each, NAMESPACE, names) for key, each in keywords.items()}
    operands += [receiver, *args, *kwargs.values()]
    ready()
    attribute = getattr(receiver, name)
    if callable(attribute):
        return attribute(*args, **kwargs)
    if len(args) == 1 and not isinstance(receiver, type):
        setattr(receiver, name, args[0])
    return getattr(receiver, name)


def describe(value: Any) -> str:
    """Show a value without addresses or floats' last digits, an iterator by its first items, and a set in order."""
    if isinstance(value, set | frozenset):
        value = type(value), sorted(map(describe, value))
    if hasattr(type(value), "__next__"):
        value = list(itertools.islice(value, 5))
    return re.sub(r"0x[0-9a-f]{6,}|(?<=\.\d{10})\d+", "", repr(value)[:2000])
