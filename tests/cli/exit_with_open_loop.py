"""An event loop that is never closed is finalized at exit while the modules that it needs are still whole."""

import subprocess
import sys

PROGRAM = """
import asyncio
loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
print(loop.run_until_complete(asyncio.sleep(0, "slept")))
"""
done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
print(done.returncode, done.stdout, done.stderr)
