import os
import subprocess

from _show import show

os.environ["GREETING"] = "héllo"
print(subprocess.run("cat; echo $GREETING >&2; exit 3", shell=True, input="in", text=True, capture_output=True))
show(lambda: subprocess.run(["no-such-program"]), lambda: subprocess.run(["true"], cwd="nowhere"))
print(subprocess.run(["sh", "-c", "umask"], preexec_fn=lambda: os.umask(0o27), stdout=subprocess.PIPE).stdout)
print(os.system("exit 2"), os.waitpid(os.posix_spawnp("false", ["false"], os.environ), 0)[1], flush=True)

reader, writer = os.pipe()
os.register_at_fork(after_in_child=lambda: os.write(writer, b"from the child"))
if (child := os.fork()) == 0:
    os._exit(7)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), os.read(reader, 99))
