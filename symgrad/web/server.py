"""A Flask app that answers only its own page, on this computer."""

import io
import logging
import mimetypes
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from flask import Flask, Response, abort, jsonify, render_template, request, send_file
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, make_server

from symgrad.errors import SymgradError
from symgrad.isolation import Worker
from symgrad.output import stylesheet
from symgrad.web import controls, jobs
from symgrad.web.form import OWN_FORMULA, Upload, formula_field

HOST = "127.0.0.1"
MAX_BYTES = 20_000_000  # of a request
MAX_TEXT_BYTES = 1_000_000  # of what is typed or pasted
JOB_SECONDS = 30

# Windows may have these registered as plain text, which a browser refuses to run or apply.
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    # The MathML carries style attributes, and plots are data: addresses.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(worker: Worker, reader: Worker) -> Flask:
    """The `reader` has its own process, so that typing is answered while a fit runs."""
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BYTES, MAX_FORM_MEMORY_SIZE=MAX_TEXT_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(_refuse_strangers)
    app.after_request(_harden)
    app.register_error_handler(HTTPException, _as_json)

    @app.get("/")
    def page() -> str:
        return render_template(
            "index.html",
            **controls.on_page(),
            title=controls.title,
            own_formula=OWN_FORMULA,
            formula_field=formula_field,
        )

    @app.get("/results.css")
    def results_style() -> Response:
        return Response(stylesheet(), mimetype="text/css")

    @app.post("/<job>")
    def answer(job: str) -> tuple[Response, int]:
        if job not in {*jobs.JOBS, *jobs.GLANCES}:
            abort(404)
        files = {
            field: Upload(file.filename, file.read())
            for field, file in request.files.items()
            if file.filename
        }
        try:
            reply = (reader if job in jobs.GLANCES else worker).call(
                jobs.answer, job, request.form.to_dict(), files, request.args.to_dict()
            )
        except SymgradError as error:
            reply = {"error": str(error)}
        if "file" in reply:
            name, content = reply["file"]
            return send_file(io.BytesIO(content), as_attachment=True, download_name=name), 200
        return jsonify(reply), 422 if "error" in reply else 200

    return app


def _refuse_strangers() -> None:
    """Another site can aim a browser here, under its own name (DNS rebinding) or under ours."""
    host = request.headers.get("Host", "")
    port = request.environ["SERVER_PORT"]
    ours = [name + ("" if port == "80" else f":{port}") for name in (HOST, "localhost")]
    if host not in ours or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        abort(403, "symgrad answers only its own page.")


def _harden(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _as_json(error: HTTPException) -> tuple[Response, int]:
    message = error.description
    if isinstance(error, RequestEntityTooLarge):
        message = (
            f"The page takes {MAX_TEXT_BYTES // 10**6} MB of text and a file of "
            f"{MAX_BYTES // 10**6} MB. The command line takes more."
        )
    return jsonify(error=message), error.code or 500


def _warm_up(worker: Worker) -> None:
    with suppress(SymgradError):
        worker.call(jobs.answer, "derive", {"cost": "f(x) = x^2"})


@contextmanager
def listening(port: int) -> Iterator[BaseWSGIServer]:
    """A server on the loopback address, ready for `serve_forever`. Port 0 picks a free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise SymgradError(f"Cannot listen on port {port}: {cause}. Try --port 0.") from None
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    workers = Worker(JOB_SECONDS), Worker(JOB_SECONDS)
    with listener:
        server = make_server(HOST, port, create_app(*workers), threaded=True, fd=listener.fileno())
    for worker in workers:
        Thread(target=_warm_up, args=[worker], daemon=True).start()
    try:
        yield server
    finally:
        server.server_close()
        for worker in workers:
            worker.stop()
