"""A .pya file runs, imports and assembles, and its mistakes are located."""

import os
import subprocess
import sys
import tempfile

PROGRAM = """
def inverse(x, *rest, **options):
    RESUME 0
    try:
    LOAD_CONST 1
    LOAD_FAST x
    BINARY_OP /
    done:
    RETURN_VALUE
    NOP  # unreachable
    failed:
    POP_TOP
    RETURN_CONST "# undefined"
    .except try done failed
RESUME 0
LOAD_CONST (4, 0)
GET_ITER
next:
FOR_ITER end
STORE_NAME n
LOAD_GLOBAL print +null
PUSH_NULL
LOAD_CONST @inverse
MAKE_FUNCTION 0
LOAD_NAME n
CALL 1
CALL 1
POP_TOP
JUMP next
end:
END_FOR
RETURN_CONST None
"""
MISTAKES = ["LOAD_CONSTANT 1", "JUMP nowhere", "POP_TOP\nRETURN_CONST 1", "again:\nLOAD_CONST 1\nJUMP again", "NOP", "LOAD_CONST x"]


def run(text, *args):
    with open("prog.pya", "w") as file:
        file.write(text)
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True)
    print(done.returncode, (done.stdout + done.stderr).replace(os.getcwd(), "."))


with tempfile.TemporaryDirectory() as root:
    os.chdir(root)
    for args in ["prog.pya"], ["-c", "import prog"], ["--assemble", "prog.pya", "-o", "out.pyc"], ["out.pyc"]:
        run(PROGRAM, *args)
    for mistake in MISTAKES:
        run(mistake, "prog.pya")
    os.chdir("/")
