"""Where the site listens, and callers that hold connections open."""

import socket
import sys
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import grpc
import pytest
import requests
from starlette.responses import PlainTextResponse

from referee.server.service import CALLS_AN_ENTRANT
from referee.server.web import listening
from referee.server.web.listening import SiteSocket
from referee.util.errors import BadInput
from tests.certificates import make_certificates
from tests.helpers import wait_until, write_tournament
from tests.server.serving import serving


def with_constants(**values):
    """The real command, with limits that a test can reach soon."""
    changes = "".join(f"{name.replace('__', '.')} = {value}; " for name, value in values.items())
    imports = "from referee.server import incoming; from referee.server.web import listening"
    return [sys.executable, "-c", f"{imports}; {changes}from referee.cli.app import main; main()"]


def silent_calls(stack, server, method, token, count):
    channel, ended = stack.enter_context(grpc.insecure_channel(server.address)), threading.Event()
    stack.callback(ended.set)
    call = channel.stream_unary(f"/elevators.v1.Submissions/{method}")
    return [call.future(iter(ended.wait, True), metadata=[("authorization", f"Bearer {token}")]) for _ in range(count)]


def connect(stack, server, sent):
    connection = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=120))
    connection.sendall(sent.encode())
    return connection


def answer(connection):
    with suppress(ConnectionResetError):
        return connection.recv(4096).decode()
    return ""


def post(path, token, kind):
    headers = f"Host: x\r\nAuthorization: Bearer {token}\r\nContent-Type: {kind}\r\nContent-Length: 99"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n"


FORM = "multipart/form-data; boundary=b"


@pytest.mark.docker
def test_silent_callers_lock_nobody_out(tmp_path):
    write_tournament(tmp_path, [], sandbox="auto")
    command = with_constants(incoming__STALL_SECONDS=600, listening__MAX_CONNECTIONS=100)
    with serving(tmp_path, command=command) as server, ExitStack() as stack:
        ann, bob = server.token("ann"), server.token("bob")
        for method in ("Submit", "Status", "FetchGame"):
            calls = silent_calls(stack, server, method, "none", 130)
            assert {call.code() for call in calls} == {grpc.StatusCode.UNAUTHENTICATED}
        for path, kind in (("/api/submissions", FORM), ("/api/organiser/issue", "application/json")):
            assert answer(connect(stack, server, post(path, "none", kind))).startswith("HTTP/1.1 401")
        calls = silent_calls(stack, server, "Status", bob, 130)
        wait_until(lambda: sum(call.done() for call in calls) == 130 - CALLS_AN_ENTRANT, "the refusals")
        assert {call.code() for call in calls if call.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
        assert "32 requests open" in server.get("/api/me", bob, expect=429).text
        uploading = connect(stack, server, post("/api/submissions", ann, FORM))
        wait_until(lambda: list(tmp_path.glob("*.submissions/*/*.part")), "the upload to begin")
        idle = [connect(stack, server, "GET / HT") for _ in range(150)]
        assert answer(idle[0]) == ""
        assert server.get("/api/me", ann).json()["entrant"] == "ann"
        assert "You are ann" in server.call(ann, "status").stdout
        uploading.sendall(b"-" * 99)
        assert answer(uploading).startswith("HTTP/1.1 400")


@pytest.mark.docker
def test_a_request_that_stalls_is_cut_off(tmp_path):
    write_tournament(tmp_path, [], sandbox="auto")
    with serving(tmp_path, command=with_constants(incoming__STALL_SECONDS=1)) as server, ExitStack() as stack:
        token = server.token("ann")
        calls = [silent_calls(stack, server, method, token, 1)[0] for method in ("Submit", "Status", "FetchGame")]
        unfinished = ("", "GET / HT", post("/api/me/revert", token, "application/json"))
        connections = [connect(stack, server, sent) for sent in unfinished]
        assert answer(connect(stack, server, post("/api/submissions", token, FORM))).startswith("HTTP/1.1 400")
        assert [answer(connection) for connection in connections] == [""] * 3
        assert {call.code() for call in calls} == {grpc.StatusCode.CANCELLED}


def test_a_busy_default_port_gives_way_and_a_chosen_one_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(listening, "DEFAULT", listening.DEFAULT._replace(port=port))
        with closing(SiteSocket(None, False, None, None)) as site:
            assert (urlsplit(site.url).hostname, urlsplit(site.url).port == port) == ("127.0.0.1", False)
        with pytest.raises(BadInput, match=r"Address already in use\. Choose another with --http"):
            SiteSocket(f"127.0.0.1:{port}", False, None, None)


def test_the_default_port_is_left_to_grpc_if_that_asks_for_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setattr(listening, "DEFAULT", listening.DEFAULT._replace(port=port))
    with closing(SiteSocket(None, False, None, None, taken_port=port)) as site:
        assert urlsplit(site.url).port != port


def test_connections_that_never_begin_tls_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "MAX_CONNECTIONS", 40)
    authority, certificate, key = make_certificates(tmp_path)
    site = SiteSocket("127.0.0.1:0", False, certificate, key)
    with closing(site), site.serving(PlainTextResponse("hello")), ExitStack() as stack:
        idle = [connect(stack, site, "") for _ in range(30)]
        assert requests.get(site.url, verify=authority, timeout=120).text == "hello"
        idle[19].settimeout(30)  # half of the time after which a handshake is given up anyway
        assert answer(idle[19]) == ""


def test_off_loopback_it_needs_tls_or_a_proxy():
    with pytest.raises(BadInput, match=r"needs TLS\. Give --tls-cert and --tls-key, or --behind-proxy"):
        SiteSocket("0.0.0.0:0", False, None, None)
    with closing(SiteSocket("0.0.0.0:0", True, None, None)) as site:
        assert site.url.startswith("http://")
