import os
import signal
import time

from _show import show


def ring(number, frame):
    raise TimeoutError(signal.Signals(number).name)


def spin():
    while True:
        pass


signal.signal(signal.SIGALRM, ring)
for wait in (lambda: time.sleep(60), lambda: os.read(os.pipe()[0], 1), spin):
    show(lambda: (signal.setitimer(signal.ITIMER_REAL, 0.05), wait()))
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
os.kill(os.getpid(), signal.SIGUSR1)
print(signal.sigpending(), signal.sigwait([signal.SIGUSR1]), signal.getsignal(signal.SIGPIPE))
