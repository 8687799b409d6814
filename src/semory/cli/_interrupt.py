"""Make Ctrl-C end the process within a second, whatever it is doing."""

import os
import signal
import socket
import threading
import time

STOPPED = 130
_GRACE = 0.6


def watch() -> None:
    """After Ctrl-C, give the command a moment to tidy up, and then end it.

    Python acts on Ctrl-C only between calls, and one large matrix product or sort can take seconds.
    Ending abruptly loses nothing, since each file takes its place only once it is whole.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno())

    def wait() -> None:
        with heard, told:
            while signal.SIGINT not in heard.recv(1):
                pass
            time.sleep(_GRACE)
            os._exit(STOPPED)

    threading.Thread(target=wait, daemon=True).start()
