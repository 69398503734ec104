import mmap
import os
import stat

from _show import show

os.makedirs("a/b")
with open(b"a/\xff", "wb") as file:
    file.write(b"one\ntwo\n")
os.symlink("b", "a/link")
os.chmod(b"a/\xff", 0o4640)
os.utime(b"a/\xff", ns=(1, 1_500_000_000))
status = os.stat("a/\udcff")
print(ascii(sorted(os.listdir("a"))), sorted(os.listdir(b"a")), os.readlink("a/link"))
print(stat.filemode(status.st_mode), status.st_size, status.st_mtime, status[8], status.st_atime_ns, len(status))
print(ascii(sorted((entry.path, entry.is_dir(), entry.is_symlink()) for entry in os.scandir("a"))))
show(lambda: os.rmdir("a"), lambda: os.rename("no", "yes"), lambda: os.stat(1.5), lambda: os.close(999))
print([os.path.normpath(path) for path in ("", "//a/../..", "///a/./b/", "../a/../../b")])
with open(b"a/\xff", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
    memory[:3] = b"ONE"
    print(memory.readline(), memory.find(b"w"), memory[::-2], file.read())
    with memoryview(memory):
        show(memory.close)
