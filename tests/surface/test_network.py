"""The released routes, defaults and environment variables of the gateway, the MCP proxy and OpenTelemetry."""

import datetime
import hashlib
import ipaddress
import json
import os
import ssl
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from argrepair_server.cli.parser import make_parser
from tests.mcp.peers import scripted, serving
from tests.support.gateway import Gateway
from tests.support.raw_http import RawUpstream, answer_of, asking, send
from tests.support.tools import WRITE
from tests.surface.compare import missing
from tests.surface.released import ARGREPAIR, RELEASED
from tests.telemetry import test_otel

GATEWAY, ENVIRONMENT, TELEMETRY = RELEASED["gateway"], RELEASED["environment"], RELEASED["telemetry"]
receiver = test_otel.receiver
CALL = {"name": "read", "arguments": '{"file": "a"}'}
ANSWERS = {
    "/v1/chat/completions": {
        "choices": [{"message": {"tool_calls": [{"id": "c", "function": CALL}]}, "finish_reason": "tool_calls"}]
    },
    "/v1/responses": {"status": "completed", "output": [{"type": "function_call", "call_id": "c", **CALL}]},
    "/v1/messages": {
        "content": [{"type": "tool_use", "id": "c", "name": "read", "input": {"file": "a"}}],
        "stop_reason": "tool_use",
    },
}


def test_the_gateways_defaults():
    options = vars(make_parser("gateway").parse_args(["gateway", "--upstream", "URL"]))
    assert {name: options[name] for name in GATEWAY["defaults"]} == GATEWAY["defaults"]


def test_the_gateways_routes(tmp_path):
    with RawUpstream() as upstream, Gateway(upstream.url, tmp_path) as gateway:
        assert answer_of(send(gateway, GATEWAY["health"], method="GET"))[0] == 200
        for route in GATEWAY["routes"]:
            agent = send(gateway, route, asking(route))
            upstream.take().answer(json.dumps(ANSWERS[route]).encode())
            status, body = answer_of(agent)
            assert status == 200 and b"path" in body and b"file" not in body


def test_the_proxys_path(root):
    with serving([*ARGREPAIR, "mcp", "--root", str(root), "--listen", "0", "--", *scripted()]) as proxy:
        assert urlsplit(proxy.url).path == RELEASED["proxy"]["path"]


@pytest.fixture
def tls(tmp_path):
    """A server's context, and its self-signed certificate, named as OpenSSL looks for it in a folder."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    name = x509.Name.from_rfc4514_string("CN=test")
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(names, False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path = tmp_path / f"{hashlib.sha1(name.public_bytes()[2:]).digest()[3::-1].hex()}.0"
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, path


def status_through(taker, upstream, folder, env):
    """What the agent gets when `taker` takes the gateway's request and turns it away."""
    with Gateway(upstream.url, folder, env=env) as gateway:
        agent = send(gateway, "/v1/models", method="GET")
        taker.take().answer(b"{}", status=403)
        return answer_of(agent)[0]


@pytest.mark.parametrize("kind", ["certificate_file", "certificate_folder"])
def test_the_variables_for_certificates(tls, tmp_path, kind):
    context, path = tls
    with RawUpstream(context) as upstream:
        env = {ENVIRONMENT[kind]: str(path if kind == "certificate_file" else path.parent)}
        assert status_through(upstream, upstream, tmp_path, env) == 403


@pytest.mark.parametrize("scheme", ENVIRONMENT["proxies"])
def test_the_variables_for_proxies(tls, tmp_path, scheme):
    context, path = tls
    with RawUpstream(context if scheme == "https" else None) as upstream, RawUpstream() as proxy:
        env = {ENVIRONMENT["proxies"][scheme]: f"http://127.0.0.1:{proxy.port}", "SSL_CERT_FILE": str(path)}
        assert status_through(proxy, upstream, tmp_path, env) in (403, 502)
        assert status_through(upstream, upstream, tmp_path, env | {ENVIRONMENT["no_proxy"]: "127.0.0.1"}) == 403


def exported(spawn, collector, endpoint, **more):
    local = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    server = spawn(env={**local, endpoint: f"http://127.0.0.1:{collector.server_port}", **more})
    reply = {"calls": [{"name": "write", "arguments": {"path": "a"}}], "finishReason": "stop"}
    server.request("repair/reply", {"reply": reply, "tools": [WRITE], "observe": True})
    assert server.finish() == 0
    return collector.received


@pytest.mark.parametrize("endpoint", TELEMETRY["endpoints"])
def test_the_metrics_and_the_variables_that_turn_them_on(spawn, receiver, endpoint):
    (request,) = exported(spawn, receiver, endpoint)
    for metric in TELEMETRY["metrics"]:
        assert missing(TELEMETRY["attributes"], test_otel.rows(request, metric)[0]) == []


@pytest.mark.parametrize("name", TELEMETRY["off"])
def test_the_variables_that_turn_metrics_off(spawn, receiver, name):
    assert exported(spawn, receiver, TELEMETRY["endpoints"][0], **{name: TELEMETRY["off"][name]}) == []
