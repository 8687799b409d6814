"""The web server, which answers this computer's browser and no other site."""

import contextlib
import gc
import logging
import socket

from flask import Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

import semory
from semory.lab import fit
from semory.lab.ask import page as ask
from semory.lab.damage import page as damage
from semory.lab.reading import ENCODINGS
from semory.lab.uploads import MOST_BYTES

HOST = "127.0.0.1"
PORT = 8750
PAGES = {"damage": "/", "ask": "/ask", "fit": "/fit"}

_TOO_LARGE = f"That file is too large. The lab takes up to {MOST_BYTES // 10**6} MB."
_MESSAGES = {
    403: "The lab answers its own pages only. Type its address into the browser.",
    404: "The lab has no such page. Its first page is at the address that the terminal shows.",
    413: _TOO_LARGE,
    500: "Semory failed here. The terminal that runs the lab has the details.",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Uploads stay out of the browser's cache.
}


def listen(port: int | None) -> socket.socket:
    """A socket on loopback. With no port, the usual one if it is free, so that bookmarks last."""
    if port is None:
        with contextlib.suppress(semory.InputError):
            return listen(PORT)
    if port and not 0 < port < 2**16:
        raise semory.InputError(f"The port must be from 1 to 65535, not {port}.")
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise semory.InputError(f"Port {port} is taken or barred. Try another.") from error


def prepare(listener: socket.socket, encoder: str | None = None) -> BaseWSGIServer:
    """A server that is ready to run, with nothing left to train, compile or load."""
    app = application(encoder)
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
    with app.app_context():
        damage.warm_up()
        ask.warm_up()
        fit.warm_up()
    gc.freeze()  # A full collection of what is loaded would hold up a change for 100 ms.
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # It would log every keystroke.
    return make_server(HOST, 0, app, threaded=True, fd=listener.fileno())


def application(encoder: str | None = None) -> Flask:
    """The pages, behind their guards."""
    app = Flask(__name__)
    # Checking the host stops a site that points a name of its own at this computer.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)
    app.config.update(ENCODER=encoder)
    app.jinja_env.globals.update(most_bytes=MOST_BYTES, too_large=_TOO_LARGE, encodings=ENCODINGS)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.register_error_handler(semory.SemoryError, _plain_message)
    app.register_error_handler(HTTPException, _plain_message)
    for page, path in PAGES.items():
        app.add_url_rule(path, "frame", _frame, defaults={"page": page})
    app.register_blueprint(damage.routes)
    app.register_blueprint(ask.routes)
    app.register_blueprint(fit.routes)
    return app


def _frame(page: str) -> str:
    return render_template("frame.html", page=page, pages=PAGES)


def _refuse_other_sites() -> None:
    # Any page may link to a frame, which is the same for every address and holds nobody's data.
    if request.endpoint == "frame" and request.headers.get("Sec-Fetch-Dest") == "document":
        return
    site = request.headers.get("Sec-Fetch-Site", "none")
    if site not in ("none", "same-origin") or request.origin not in (None, request.host_url[:-1]):
        abort(403)


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _plain_message(error: Exception) -> Response:
    status = error.code or 500 if isinstance(error, HTTPException) else 400
    return Response(_MESSAGES.get(status, str(error)), status, mimetype="text/plain")
