import subprocess
import sys


class Noisy(str):
    def __del__(self):
        print("freed", self)


def holder(value):
    yield value


chain = Noisy("the end of the chain")
for _ in range(30_000):
    chain = holder(chain)
del chain
[Noisy("first"), Noisy("second")]
(Noisy("first"), Noisy("second"), chain := 0)

EXITING = """
import sys
class Holder:
    file = open(1, "w", closefd=False)
Holder.file.write("in a class\\n")
sys.stash = open(1, "wb", closefd=False)
sys.stash.write(b"in sys\\n")
"""
print(sorted(subprocess.check_output([sys.executable, "-c", EXITING]).splitlines()))
