"""`semory lab`."""

from semory.cli._terminal import say
from semory.core.errors import require


def lab(*, port: int | None = None, no_browser: bool = False, encoder: str | None = None) -> None:
    """Explore both models in the browser. Only this computer can reach the page.

    Args:
        port: The port to listen on. The default is 8750, or any free port if that is taken.
        no_browser: Print the address without opening it.
        encoder: How the models see your own drawings: edges, or a vision model's name or folder.
            The default is facebook/dinov2-small if it has been downloaded, and else edges.
    """
    require("flask", "lab")

    import threading
    import webbrowser

    from semory.core.kernels import Kernel
    from semory.lab import server

    Kernel.patience = 0  # A kernel that is not compiled at the start would be compiled mid-lesson.
    with server.listen(port) as listener:
        say("Training the models and warming up.")
        running = server.prepare(listener, encoder)
        address = f"http://{running.host}:{running.port}/"
        print(address, flush=True)
        say("The lab is open at that address. Ctrl-C stops it.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        running.serve_forever()
