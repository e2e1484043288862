import io
import socket
from types import SimpleNamespace

import pytest

from symgrad.errors import LimitError, SymgradError
from symgrad.web import create_app, listening, server

IN_PROCESS = SimpleNamespace(call=lambda function, *arguments: function(*arguments))
TABLE = "x,y\n0,1\n1,3\n2,5.5\n"


@pytest.fixture
def client():
    return create_app(IN_PROCESS, IN_PROCESS).test_client()


def test_the_page_may_load_nothing_from_elsewhere(client):
    policy = client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "http" not in policy and "*" not in policy


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "localhost:8765"}, 200),
        ({"Host": "other.test:8765"}, 403),
        ({"Host": "localhost.other.test:8765"}, 403),
        ({"Host": "localhost:8765", "Origin": "http://other.test"}, 403),
        ({"Host": "localhost:8765", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8765", "Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, headers, status):
    reply = client.post(
        "/read", base_url="http://localhost:8765", headers=headers, data={"cost": "f(x) = x^2"}
    )
    assert reply.status_code == status


def test_no_field_is_a_path(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.tex").write_text("$$1234 = 1235$$")
    (tmp_path / "own.csv").write_text(TABLE)
    for job, fields in [
        ("derive", {"cost": "own.tex"}),
        ("derive", {"cost": "f(x) = x^T x", "at": "x = own.csv"}),
        ("check", {"derivation": "own.tex"}),
        ("check", {"derivation": r"$$1 = 1$$ \input{own.tex}"}),
        ("fit", {"model": "y = a + b*x", "table": "own.csv"}),
        ("fit", {"model": "y = a + b*x", "file": (io.BytesIO(b""), "own.csv")}),
    ]:
        reply = client.post(f"/{job}", data=fields)
        assert "1234" not in reply.text and reply.json.get("verdict") != "wrong"
        assert reply.status_code == 422 or job == "check"


def test_text_stays_text(client):
    table = "x,<img src=a>\n0,1\n1,3\n2,5.5\n"
    reply = client.post("/fit", data={"model": "`<img src=a>` = a + b*x", "table": table})
    assert "<img src=a>" not in reply.json["html"]


@pytest.mark.parametrize(
    ("job", "fields", "blamed"),
    [
        ("read", {"cost": "f(x) = ("}, "cost"),
        ("derive", {"cost": "f(x) = x^2", "at": "x"}, "at"),
        ("fit", {"model": "y = a*x"}, "table"),
        ("fit", {"model": "y = a +", "table": TABLE}, "model"),
        ("fit", {"model": "y = a*x", "table": TABLE + "3,oops\n"}, "table"),
    ],
)
def test_an_error_names_its_field(client, job, fields, blamed):
    reply = client.post(f"/{job}", data=fields)
    assert (reply.status_code, reply.json["field"]) == (422, blamed)


def test_values_may_hold_commas_and_semicolons(client):
    fields = {"cost": "f(x) = x^T A x", "at": "A = [1, 2; 3, 4], x = 1, 0"}
    assert r"2 \\ 5" in client.post("/derive", data=fields).json["copies"]["LaTeX"]


def test_size_is_limited(client):
    text = {"derivation": "x" * (server.MAX_TEXT_BYTES + 1)}
    file = {"file": (io.BytesIO(bytes(server.MAX_BYTES + 1)), "big.csv")}
    for job, fields in [("check", text), ("fit", file)]:
        reply = client.post(f"/{job}", data=fields, content_type="multipart/form-data")
        assert reply.status_code == 413 and "MB" in reply.json["error"]


def test_a_time_out_is_reported():
    def late(*_):
        raise LimitError("It did not finish.")

    client = create_app(SimpleNamespace(call=late), IN_PROCESS).test_client()
    assert client.post("/derive").json == {"error": "It did not finish."}


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SymgradError, match="port"):
        listening(taken.getsockname()[1]).__enter__()
