"""A real gateway between an agent and an upstream that both misbehave."""

import base64
import contextlib
import datetime
import gzip
import http.client
import ipaddress
import json
import os
import re
import select
import signal
import socket
import ssl
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from argrepair_server.cli import main
from argrepair_server.system.http.inbound import zstd
from tests.support.client import eventually, patched
from tests.support.gateway import Gateway
from tests.support.raw_http import (
    CHAT,
    DONE,
    MESSAGES,
    PATHS,
    RESPONSES,
    RawUpstream,
    answer_of,
    asking,
    call,
    chunk,
    closed_port,
    completion,
    read_until,
    send,
    streamed,
)

LIMIT = 64 << 20
PROSE = {"content": "Hello."}
OPENINGS = {
    CHAT: chunk({"role": "assistant"}),
    RESPONSES: b'event: response.created\ndata: {"type":"response.created","sequence_number":0,'
    b'"response":{"id":"r","output":[]}}\n\n',
    MESSAGES: b'event: message_start\ndata: {"type":"message_start","message":{"id":"r","type":"message",'
    b'"role":"assistant","content":[],"usage":{}}}\n\n',
}
PACKERS = {"gzip": lambda data: gzip.compress(data, 1), "deflate": lambda data: zlib.compress(data, 1)}
PACKERS["zstd"] = zstd.compress


@pytest.fixture(scope="module")
def upstream():
    with RawUpstream() as upstream:
        yield upstream


@pytest.fixture(autouse=True)
def no_request_is_left_over(upstream):
    yield
    assert [upstream.take().line for _ in range(upstream.waiting.qsize())] == []


@pytest.fixture(scope="module")
def gateway(upstream, tmp_path_factory):
    with Gateway(upstream.url, tmp_path_factory.mktemp("gateway")) as gateway:
        yield gateway
    assert not (gateway.state / "argrepair.log").exists(), "a fault was taken for a bug"


def error_of(connection, path=CHAT):
    """The status and the message, which must come in the API's own form."""
    status, body = answer_of(connection)
    error = json.loads(body)
    assert error.get("type") == ("error" if path == MESSAGES else None) and error["error"]["type"]
    return status, error["error"]["message"]


def last_event(body):
    return body.decode().strip().rpartition("\n\n")[2]


def assert_ends_in_error(body, path, cause):
    event = last_event(body)
    assert event.startswith('data: {"error"' if path == CHAT else ("event: error", "event: response.failed"))
    assert cause in event and json.loads(event.partition("data: ")[2])


def test_the_health_route_asks_nothing_of_the_upstream(gateway):
    status, body = answer_of(send(gateway, "/argrepair/health", method="GET"))
    assert (status, json.loads(body)["name"]) == (200, "argrepair")


def test_a_request_is_sent_again_only_if_a_kept_connection_had_closed(upstream, tmp_path):
    with Gateway(upstream.url, tmp_path) as gateway:
        agent = send(gateway, CHAT, asking())
        upstream.take().answer(completion(PROSE))
        assert answer_of(agent) == (200, completion(PROSE))
        agent = send(gateway, CHAT, asking())
        upstream.take().cut()
        upstream.take().answer(completion(PROSE), "Connection: close")
        assert answer_of(agent) == (200, completion(PROSE)) and len(gateway.said("sending again")) == 1
        agent = send(gateway, CHAT, asking())
        upstream.take().cut()
        status, message = error_of(agent)
        assert status == 502 and "gave no HTTP answer" in message


def test_a_request_is_sent_again_only_once_and_on_a_fresh_connection(upstream, tmp_path):
    with Gateway(upstream.url, tmp_path) as gateway:
        agents = [send(gateway, CHAT, asking()) for _ in range(20)]
        kept = [upstream.take() for _ in agents]
        for request in kept:
            request.answer(completion(PROSE))
        assert all(answer_of(agent)[0] == 200 for agent in agents)
        agent, connections = send(gateway, CHAT, asking()), [request.connection for request in kept]
        (first := upstream.take()).cut()
        (again := upstream.take()).cut()
        assert first.connection in connections and again.connection not in connections
        assert error_of(agent)[0] == 502 and len(gateway.said("sending again")) == 1


def test_an_upstream_that_is_down_is_named(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with Gateway(origin, tmp_path) as gateway:
            message = f"the upstream {origin} cannot be reached: Connection refused"
            for path in PATHS:
                for body in (asking(path), asking(path, stream=True), b"{}"):
                    assert error_of(send(gateway, path, body), path) == (502, f"argrepair: {message}.")
            assert gateway.said(f"error 502: {message}")


def test_silence_is_filled_with_keep_alives_until_it_is_too_long(upstream, tmp_path):
    hasty = patched("from argrepair_server.gateway import outbound\noutbound.KEEP_ALIVE_SECONDS = 0.02")
    with Gateway(upstream.url, tmp_path, "--timeout", 1, command=hasty) as gateway:
        streams, wholes = {}, {}
        for path in PATHS:
            streams[path] = send(gateway, path, asking(path, stream=True))
            upstream.take().stream(OPENINGS[path] + (chunk(call("read", '{"path": "held')) if path == CHAT else b""))
            wholes[path] = send(gateway, path, asking(path))
            upstream.take()
        # Codex does not count comments, and Claude Code expects pings.
        for path, keep_alive in zip(PATHS, (b"\n\n: ", b"\n\nevent: keep", b"\n\nevent: ping"), strict=True):
            _, body = answer_of(streams[path])
            assert body.startswith(OPENINGS[path]) and keep_alive in body and b"held" not in body
            assert_ends_in_error(body, path, "was silent for 1 seconds")
            status, message = error_of(wholes[path], path)
            assert status == 504 and "was silent" in message


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("last", "ending", "cause"),
    [
        (b'data: {"type": "x", "choi', "cut", "broke off its answer"),
        (b'data: {"type": "x", "choi', "end", "ended before its last event"),
        (b"", "end", "ended before its last event"),
        (b'data: {"type": \n\n', "end", "is malformed"),
    ],
)
def test_a_broken_stream_ends_in_the_apis_error(gateway, upstream, path, last, ending, cause):
    agent = send(gateway, path, asking(path, stream=True))
    request = upstream.take().stream(OPENINGS[path])
    response = agent.getresponse()
    read_until(response, OPENINGS[path])
    if ending == "cut":
        request.send(last)
        request.cut()
    else:
        request.connection.sendall((b"%x\r\n%b\r\n" % (len(last), last) if last else b"") + b"0\r\n\r\n")
    assert_ends_in_error(response.read(), path, cause)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Sign in", 502, "HTML and status 200"),
        (b"HTTP/1.1 503 No\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<p>", 503, "HTML and status 503"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n<p>", 502, "it is not JSON"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[]", 502, "is malformed"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{", 502, "broke off its answer"),
        (b"SSH-2.0-OpenSSH\r\n\r\n", 502, "gave no HTTP answer"),
    ],
)
def test_a_wrong_answer_is_the_apis_error(gateway, upstream, path, sent, status, cause):
    agent, request = send(gateway, path, asking(path)), upstream.take()
    request.connection.sendall(sent.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
    with contextlib.suppress(OSError):  # the gateway may have left already
        request.connection.shutdown(socket.SHUT_WR)
    got, message = error_of(agent, path)
    assert got == status and cause in message


def test_a_delta_that_is_nested_too_deeply_is_the_apis_error(gateway, upstream):
    agent, deep = send(gateway, CHAT, asking(stream=True)), b'{"a":' * 700 + b"1" + b"}" * 700
    upstream.take().stream().end(streamed({**call("read", {"path": "a"}), "deep": "here"}).replace(b'"here"', deep))
    body = answer_of(agent)[1]
    assert DONE in body or "nested too deeply" in last_event(body)  # how deep Python can go depends on its version


def test_an_upstreams_own_error_passes_through(gateway, upstream):
    agent = send(gateway, CHAT, asking(stream=True))
    upstream.take().answer(b'{"error": "slow down"}', "Retry-After: 7", status=429)
    response = agent.getresponse()
    assert (response.status, response.headers["Retry-After"], response.read()) == (429, "7", b'{"error": "slow down"}')


def test_the_error_of_a_retry_reaches_an_agent_whose_stream_has_begun(gateway, upstream):
    agent = send(gateway, CHAT, asking(stream=True))
    upstream.take().stream().end(streamed(call("read", {"dry_run": True})))
    upstream.take().answer(b'{"error": "the context is full"}', status=400)
    assert_ends_in_error(answer_of(agent)[1], CHAT, "the context is full")


def test_a_retry_does_not_keep_the_key_that_marks_a_repeat(gateway, upstream):
    agent = send(gateway, CHAT, asking(), {"Idempotency-Key": "once", "Authorization": "key"})
    (first := upstream.take()).answer(completion(call("read", '{"path": "a" ][')))
    (again := upstream.take()).answer(completion(call("read", {"path": "a"})))
    assert answer_of(agent)[0] == 200 and again.headers["Authorization"] == "key"
    assert (first.headers["Idempotency-Key"], again.headers["Idempotency-Key"]) == ("once", None)


def test_a_stream_is_repaired_even_if_it_is_not_labelled_as_one(gateway, upstream):
    agent = send(gateway, CHAT, asking(stream=True))
    upstream.take().stream(kind="text/plain").end(streamed(call("Read", {"path": "a"})))
    assert re.search(rb'"name": ?"read"', answer_of(agent)[1])


def test_a_relayed_stream_that_is_cut_does_not_end_normally(gateway, upstream):
    agent = send(gateway, CHAT, b'{"stream": true}')
    upstream.take().stream(chunk(PROSE)).cut()
    with pytest.raises(http.client.IncompleteRead):
        answer_of(agent)


@pytest.mark.parametrize("body", [asking(stream=True), b"{}"], ids=["tools", "relayed"])
@pytest.mark.parametrize("has_begun", [False, True])
def test_an_agent_that_leaves_closes_the_upstream_request(gateway, upstream, body, has_begun):
    agent, request = send(gateway, CHAT, body), upstream.take()
    if has_begun:
        request.stream(chunk(PROSE))
        with agent.getresponse() as response:
            read_until(response, b"Hello")
    agent.close()
    assert eventually(lambda: request.connection in upstream.closed)


@pytest.mark.parametrize("body", [asking(stream=True), b"{}"], ids=["tools", "relayed"])
def test_a_slow_reader_slows_the_upstream_and_loses_nothing(gateway, upstream, body):
    agent = send(gateway, CHAT, body)
    request, piece, count = upstream.take().stream(), b": %b\n\n" % (b"x" * 30_000), 0
    # The sockets' buffers take some megabytes. A gateway that kept reading would take it all.
    while select.select([], [request.connection], [], 0.2)[1]:
        request.send(piece)
        count += 1
        assert count * len(piece) < LIMIT
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(answer_of, agent)
        request.end(streamed(PROSE))
        assert reading.result() == (200, piece * count + streamed(PROSE))


@pytest.mark.parametrize("stream", [False, True])
def test_a_huge_reply_that_is_being_repaired_stalls_no_other(upstream, stuck, stream):
    gateway, pipe = stuck
    huge, message = send(gateway, CHAT, asking(stream=stream)), call("Read", {"path": "x" * 100_000})
    if stream:
        upstream.take().stream().end(streamed(message))
    else:
        upstream.take().answer(completion(message))
    with pipe.open("w"):  # from when the repair has begun until it may go on
        other = send(gateway, CHAT, asking(stream=True))
        upstream.take().stream().end(streamed(PROSE))
        assert answer_of(other) == (200, streamed(PROSE))
    assert re.search(rb'"name": ?"read"', answer_of(huge)[1])


@pytest.fixture(scope="module")
def stuck(upstream, tmp_path_factory):
    """A gateway whose every repair lasts for as long as the test holds a pipe open."""
    folder = tmp_path_factory.mktemp("stuck")
    os.mkfifo(pipe := folder / "pipe")
    code = f"""
from argrepair_server.service import service
service.repair = lambda *given, repair=service.repair: (open({str(pipe)!r}).read(), repair(*given))[1]
"""
    with Gateway(upstream.url, folder, command=patched(code)) as gateway:
        yield gateway, pipe


@pytest.mark.parametrize("path", PATHS)
def test_a_body_past_the_limit_is_refused_before_it_is_sent(gateway, path):
    agent = send(gateway, path, headers={"Content-Length": str(LIMIT + 1)})
    assert error_of(agent, path) == (413, "argrepair: the request is over the limit of 64 MiB.")


def test_a_body_of_no_stated_length_is_refused_at_the_limit(gateway):
    agent = send(gateway, CHAT, headers={"Transfer-Encoding": "chunked"})
    agent.send(b"%x\r\n%b" % (2 * LIMIT, bytes(LIMIT + 1)))
    assert error_of(agent)[0] == 413


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_request_goes_on_as_it_came_within_the_limit(gateway, upstream, encoding):
    pack, headers = PACKERS[encoding], {"Content-Encoding": encoding}
    agent = send(gateway, CHAT, packed := pack(asking()), headers)
    first = upstream.take()
    first.answer(completion(call("read", {"dry_run": True})))
    again = upstream.take()
    again.answer(gzip.compress(completion(PROSE)), "Content-Encoding: gzip")
    assert (first.body, first.headers["Content-Encoding"]) == (packed, encoding)
    assert json.loads(again.body)["tools"] and "Content-Encoding" not in again.headers
    assert b"Hello." in answer_of(agent)[1]
    assert error_of(send(gateway, CHAT, pack(bytes(LIMIT + 1)), headers))[0] == 413
    for wrong in (packed[:-9], packed + packed, b"plain"):
        assert error_of(send(gateway, CHAT, wrong, headers))[0] == 400


def test_a_request_that_cannot_be_checked_is_refused(gateway):
    assert error_of(send(gateway, CHAT, asking(), {"Content-Encoding": "br"}))[0] == 415
    assert error_of(send(gateway, CHAT, asking(tool_choice=7)))[0] == 400
    assert error_of(send(gateway, "*", method="OPTIONS"))[0] == 400


def test_an_answer_that_unpacks_past_the_limit_is_refused(gateway, upstream):
    agent = send(gateway, CHAT, asking())
    upstream.take().answer(zstd.compress(bytes(LIMIT + 1)), "Content-Encoding: zstd")
    assert error_of(agent) == (502, "argrepair: the upstream's answer is over the limit of 64 MiB.")


@pytest.mark.parametrize("path", [CHAT, "/v1/files"])
def test_a_client_that_waits_to_be_asked_for_its_body_is_asked(gateway, upstream, path):
    agent = send(gateway, path, headers={"Expect": "100-continue", "Content-Length": "2"})
    assert agent.sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    agent.send(b"{}")
    (request := upstream.take()).answer(b"ok")
    assert (request.body, request.headers["Expect"], answer_of(agent)) == (b"{}", None, (200, b"ok"))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8484"},
        {"Host": "127.0.0.1.example"},
        {"Host": "["},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Host": "host.docker.internal.example"},
        {"Origin": "https://vscode-webview.example"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(gateway, headers):
    for path in (CHAT, "/v1/models", "/argrepair/health"):
        status, message = error_of(send(gateway, path, b"{}", headers))
        assert status == 403 and next(iter(headers)) in message and "--allow-host" in message


@pytest.mark.parametrize("host", ["host.docker.internal:8484", "localhost", "localhost:1", "[::1]:1"])
def test_any_name_for_loopback_will_do(gateway, host):
    assert answer_of(send(gateway, "/argrepair/health", None, {"Host": host, "Origin": f"http://{host}"}))[0] == 200


def test_a_webview_and_the_hosts_that_are_allowed_get_in(upstream, tmp_path):
    with Gateway(upstream.url, tmp_path, "--allow-host", "LLM.lan", "--allow-host", "app:") as gateway:
        for header, value, status in [
            ("Origin", "vscode-webview://1a2b3c", 200),
            ("Origin", "app://notes.md", 200),
            ("Host", "llm.lan:80", 200),
            ("Host", "other.lan", 403),
            ("Origin", "http://app", 403),
        ]:
            assert answer_of(send(gateway, "/argrepair/health", None, {header: value}))[0] == status, value


def test_a_request_with_tools_that_is_only_relayed_gets_a_line(upstream, tmp_path):
    tools = json.loads(asking())["tools"]
    requests = [
        ("/s3cr3t/v2/chat?key=s3cr3t", [asking()[:18], asking()[18:]], ".../chat"),
        (CHAT, json.dumps({"functions": tools}), "older form"),
        (RESPONSES, json.dumps({"prompt": {"id": "p"}}), "no list"),
        (RESPONSES, asking(RESPONSES, background=True), "background"),
        (f"{MESSAGES}/count_tokens", asking(MESSAGES), None),
        ("/v1/embeddings", json.dumps({"input": asking().decode()}), None),
        (CHAT, json.dumps({"tools": []}), None),
    ]
    with Gateway(upstream.url, tmp_path) as gateway:
        for path, body, _ in requests:
            agent = send(gateway, path, body)
            upstream.take().answer(b'{"status": "queued", "output": []}')
            assert answer_of(agent)[0] == 200
    reasons = [reason for _, _, reason in requests if reason]
    for line, reason in zip(gateway.said("not repaired: "), reasons, strict=True):
        assert reason in line and "s3cr3t" not in line


@pytest.mark.parametrize(
    "events",
    [[chunk({"content": "x" * (1 << 20)})] * 33, [chunk(call("read", "x" * (1 << 20)))] * 33, [b"x" * (1 << 20)] * 34],
    ids=["prose", "call", "one-event"],
)
def test_a_stream_past_the_limit_ends_in_an_error_that_names_it(gateway, upstream, events):
    agent, request = send(gateway, CHAT, asking(stream=True)), upstream.take().stream()
    with ThreadPoolExecutor() as pool, contextlib.suppress(OSError):
        reading = pool.submit(answer_of, agent)
        for event in events:
            request.send(event)
    assert_ends_in_error(reading.result()[1], CHAT, "limit of 32 MiB")


@pytest.mark.parametrize("body", [asking(), b"{}"], ids=["tools", "relayed"])
def test_no_redirect_is_followed(gateway, upstream, body):
    agent, elsewhere = send(gateway, CHAT, body), f"{upstream.url}/elsewhere"
    upstream.take().answer(b"<p>Moved", f"Location: {elsewhere}", status=307, kind="text/html")
    response = agent.getresponse()
    assert (response.status, response.headers["Location"], response.read()) == (307, elsewhere, b"<p>Moved")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/v1/models/a%2Fb%20c?x=%7e&x=+", None),
        ("DELETE", "//v1/../responses/r", None),
        ("POST", "/v1/messages/count_tokens", asking(MESSAGES)),
        ("POST", "/v1/files", [b"\xff\x00", b"in pieces"]),
        ("POST", CHAT, b'{ "model":"m",\n"tools": [ ]}'),
        ("POST", CHAT, b'{"tools": [{'),
        ("POST", MESSAGES + "?beta=true", b"[]"),
    ],
)
def test_all_else_is_relayed_as_bytes(gateway, upstream, method, path, body):
    agent = send(gateway, path, body, {"Accept-Encoding": "gzip"}, method)
    (request := upstream.take()).answer(sent := gzip.compress(completion(call("Read", "{"))), "Content-Encoding: gzip")
    assert request.line == f"{method} {path} HTTP/1.1" and request.headers["Accept-Encoding"] == "gzip"
    assert request.body == (b"".join(body) if isinstance(body, list) else body or b"")
    response = agent.getresponse()
    assert (response.headers["Content-Encoding"], response.read()) == ("gzip", sent)


@pytest.mark.parametrize("body", [asking(), asking(stream=True), b"{}"], ids=["whole", "stream", "relayed"])
def test_headers_pass_both_ways_but_for_those_about_one_connection(gateway, upstream, body):
    kept = {
        "Authorization": "Bearer " + "k" * 20_000,
        "anthropic-beta": "a,b",
        "X-Title": "é".encode().decode("latin-1"),
    }
    agent = send(gateway, CHAT, body, {**kept, "Connection": "X-Hop", "X-Hop": "1", "Proxy-Authorization": "p"})
    request, is_stream = upstream.take(), b"stream" in body
    sent, kind = (streamed(PROSE), "text/event-stream") if is_stream else (completion(PROSE), "application/json")
    request.answer(sent, "Set-Cookie: a=1", "Set-Cookie: b=2", "X-Request-Id: 7", "Keep-Alive: timeout=9", kind=kind)
    own = {"Host": f"127.0.0.1:{upstream.port}", "Accept-Encoding": "identity", "Content-Length": str(len(body))}
    assert (request.body, dict(request.headers)) == (body, kept | own)
    response = agent.getresponse()
    assert response.headers.get_all("Set-Cookie") == ["a=1", "b=2"] and "Keep-Alive" not in response.headers
    assert (response.headers["X-Request-Id"], response.headers["Content-Type"], response.read()) == ("7", kind, sent)


def test_a_signal_lets_open_requests_finish_and_a_second_ends_them(upstream, tmp_path):
    with Gateway(upstream.url, tmp_path) as gateway:
        idle = send(gateway, "/argrepair/health")
        idle.getresponse().read()
        uploading = send(gateway, CHAT, headers={"Content-Length": "2", "Expect": "100-continue"})
        uploading.sock.recv(100)
        agents, requests = [], []
        for _ in range(2):
            agents.append(send(gateway, CHAT, asking(stream=True)))
            requests.append(upstream.take().stream(chunk(PROSE)))
        gateway.process.send_signal(signal.SIGTERM)
        gateway.said("stopping after the open requests (3)")

        with pytest.raises(ConnectionRefusedError):
            send(gateway, "/argrepair/health")
        idle.request("GET", "/argrepair/health")
        assert error_of(idle)[0] == 503
        uploading.send(b"{}")
        upstream.take().answer(b"ok")
        assert answer_of(uploading) == (200, b"ok")
        requests[0].end(streamed(PROSE))
        assert answer_of(agents[0]) == (200, chunk(PROSE) + streamed(PROSE))

        gateway.process.send_signal(signal.SIGTERM)
        assert gateway.wait() == 0 and DONE not in agents[1].sock.makefile("rb").read()
        assert not any("Traceback" in line for line in gateway.lines)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """The file of a certificate for 127.0.0.1 that is its own authority, and a server's context for it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "test.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return path, context


def test_the_proxy_and_certificate_variables_apply(authority, tmp_path):
    path, context = authority
    with RawUpstream(context) as upstream, RawUpstream() as proxy, ThreadPoolExecutor() as pool:
        env = {"HTTPS_PROXY": f"http://me:secret@127.0.0.1:{proxy.port}", "SSL_CERT_FILE": str(path)}
        with Gateway(upstream.url, tmp_path, env=env) as gateway:
            agent = send(gateway, CHAT, asking())
            proxy.take().answer(b"", status=407)
            status, message = error_of(agent)
            assert status == 502 and "proxy" in message and "407" in message and "secret" not in message

            agent, tunnel = send(gateway, CHAT, asking(), {"Authorization": "key"}), proxy.take()
            assert tunnel.line == f"CONNECT 127.0.0.1:{upstream.port} HTTP/1.1" and not tunnel.headers["Authorization"]
            assert tunnel.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"me:secret").decode()
            tunnel.head(200)
            pool.submit(upstream.read, tunnel.connection, context)
            (request := upstream.take()).answer(completion(PROSE))
            assert (request.headers["Authorization"], request.headers["Proxy-Authorization"]) == ("key", None)
            assert answer_of(agent) == (200, completion(PROSE))

        with Gateway(
            upstream.url, tmp_path, env={"HTTPS_PROXY": env["HTTPS_PROXY"], "no_proxy": "127.0.0.1"}
        ) as direct:
            status, message = error_of(send(direct, CHAT, asking()))
            assert status == 502 and "self-signed" in message and "SSL_CERT_FILE" in message and proxy.waiting.empty()


@pytest.mark.extended
def test_a_plain_upstream_is_reached_through_its_proxy(upstream, tmp_path):
    with (
        RawUpstream() as proxy,
        Gateway(upstream.url, tmp_path, env={"http_proxy": f"127.0.0.1:{proxy.port}"}) as gateway,
    ):
        agent = send(gateway, "/v1/models", method="GET")
        (request := proxy.take()).answer(b"[]")
        assert (request.line, answer_of(agent)) == (f"GET {upstream.url}/models HTTP/1.1", (200, b"[]"))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--upstream localhost:1", "must be a URL"),
        ("--upstream http://[", "must be a URL"),
        ("--upstream http://me:secret@127.0.0.1", "no credentials"),
        ("--upstream http://127.0.0.1/?key=secret", "no query"),
        ("--upstream http://localhost:{free} --port {free}", "argrepair's own address"),
        ("--allow-host http://llm.lan", "--allow-host"),
        ("--allow-host https:", "--allow-host"),
        ("--retries -1", "--retries"),
        ("--timeout 0", "--timeout"),
        ("--timeout nan", "--timeout"),
        ("--timeout inf", "--timeout"),
        ("--host=", "host to listen on is empty"),
        ("--port 70000", "cannot listen"),
        ("--port {taken}", "already in use"),
        ("--record {folder}", "Is a directory"),
        ("--root {folder}/none", "no such folder"),
        ("--upstream https://127.0.0.1:{taken}", "NO_PROXY"),
    ],
)
def test_a_bad_flag_is_named(upstream, tmp_path, capsys, monkeypatch, flags, words):
    monkeypatch.setenv("https_proxy", f"socks5://me:secret@127.0.0.1:{upstream.port}")
    monkeypatch.setenv("no_proxy", "none.invalid")
    flags = flags.format(free=closed_port(), taken=upstream.port, folder=tmp_path)
    flags += "" if "--upstream" in flags else f" --upstream {upstream.url}"
    assert main(["gateway", "--port", "0", *flags.split()]) == 2
    said = capsys.readouterr()
    assert said.out == "" and words in said.err and "secret" not in said.err and said.err.count("\n") == 1


@pytest.mark.parametrize(("command", "flag"), [("gateway", "--upstream"), ("run", "--upstream"), ("mcp", "--url")])
def test_a_second_address_is_an_error(upstream, capsys, command, flag):
    with pytest.raises(SystemExit, match="2"):
        main([command, flag, upstream.url, flag, upstream.url])
    assert f"{flag}: it is given twice" in capsys.readouterr().err
