"""Built-ins tell audit hooks what they are about to do, and a hook can stop them."""

import array, colorsys, fcntl, gc, marshal, os, pickle, socket, sys

IGNORED = {"object.__getattr__", "import", "compile", "exec", "sys._getframemodulename"}


def plain(value):
    return value if isinstance(value, str | bytes | int | None) else type(value).__name__


def hook(event, args):
    if event not in IGNORED:
        print(event, *map(plain, args))
    if event == "os.remove" and args[0] == "kept":
        raise PermissionError("refused")


def function():
    pass


pickled = pickle.dumps(len)
sys.addaudithook(hook)
os.mkdir("folder")
os.chdir("folder")
with open("file", "w") as file:
    fcntl.flock(file, fcntl.LOCK_SH)
os.close(os.open("file", os.O_RDONLY))
os.chmod("file", 0o600)
os.utime("file", (1, 2))
os.rename("file", "kept")
os.link("kept", "hard")
os.symlink("kept", "soft")
os.remove("soft")
try:
    os.remove("kept")
except PermissionError as error:
    print(error, sorted(os.listdir()))
os.putenv("NAME", "value")
os.unsetenv("NAME")
with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as end:
    end.bind("place")
    end.connect("place")
    end.sendto(b"", "place")
marshal.loads(marshal.dumps(None))
pickle.loads(pickled)
array.array("i", [1])
gc.get_referents(function)
function.__code__ = function.__code__.replace(co_name="other")
function.__defaults__ = None
sys._getframe()
sys.settrace(None)
