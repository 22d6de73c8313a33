"""The real SDK, against an OTLP receiver on loopback."""

import os
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
    ExportMetricsServiceResponse,
)

from tests.support.client import eventually, frame, message, patched
from tests.support.tools import WRITE
from tests.telemetry.test_counters import COUNTED, make_calls

EXPORTED = [{**row, "model": row["model"] or ""} for row in COUNTED]


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.received.append(ExportMetricsServiceRequest.FromString(body))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def environment(port, **more):
    local = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return {**local, "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", **more}


def rows(request, name="argrepair.calls"):
    (metric,) = (metric for metric in request.resource_metrics[0].scope_metrics[0].metrics if metric.name == name)
    assert metric.sum.is_monotonic
    found = [
        {**{item.key: item.value.string_value for item in point.attributes}, "count": point.as_int}
        for point in metric.sum.data_points
    ]
    return sorted(found, key=lambda row: (row["model"], row["status"]))


@pytest.mark.parametrize("flags", [(), ("--shared",)])
@pytest.mark.extended
def test_the_same_counters_are_exported_while_the_server_runs(spawn, receiver, flags):
    server = spawn(
        *flags, env=environment(receiver.server_port, OTEL_METRIC_EXPORT_INTERVAL="50", OTEL_SERVICE_NAME="a")
    )
    make_calls(server)
    eventually(lambda: receiver.received and rows(receiver.received[-1]) == EXPORTED)
    resource = receiver.received[-1].resource_metrics[0].resource
    assert {item.key: item.value.string_value for item in resource.attributes}["service.name"] == "a"


def test_what_is_left_is_exported_at_exit_over_grpc(spawn):
    from concurrent.futures import ThreadPoolExecutor

    import grpc
    from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2_grpc as service

    received = []

    class Servicer(service.MetricsServiceServicer):
        def Export(self, request, context):
            received.append(request)
            return ExportMetricsServiceResponse()

    collector = grpc.server(ThreadPoolExecutor(1))
    service.add_MetricsServiceServicer_to_server(Servicer(), collector)
    server = spawn(env=environment(collector.add_insecure_port("127.0.0.1:0"), OTEL_EXPORTER_OTLP_PROTOCOL="gRPC"))
    collector.start()
    try:
        make_calls(server)
        assert server.finish() == 0
    finally:
        collector.stop(None).wait()
    assert rows(received[-1]) == EXPORTED


def test_named_values_are_good_in_any_case_and_a_blank_one_is_unset(spawn, receiver):
    chosen = {
        "OTEL_EXPORTER_OTLP_PROTOCOL": "HTTP/PROTOBUF",
        "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL": " ",
        "OTEL_METRICS_EXPORTER": "Console,\tOTLP",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "NONE",
        "OTEL_SDK_DISABLED": "False",
    }
    server = spawn(env=environment(receiver.server_port, **chosen))
    make_calls(server)
    assert server.finish() == 0 and rows(receiver.received[-1]) == EXPORTED


def test_servers_share_a_series_and_observed_calls_have_a_metric_too(spawn, receiver):
    server = spawn(env=environment(receiver.server_port))
    for name, observe in (("a", True), ("b", False), ("b", False)):
        server.request("repair/registerTools", {"tools": {"x-repair": {"server": name}, "tools": [WRITE]}})
        server.request("repair/mcpCall", {"server": name, "name": "write", "arguments": {}, "observe": observe})
    assert server.finish() == 0
    series = {"model": "", "tool": "write", "status": "unrepairable", "shape": "invalid"}
    assert rows(receiver.received[-1]) == [{**series, "count": 3}]
    assert rows(receiver.received[-1], "argrepair.observed_calls") == [{**series, "count": 1}]


def test_past_the_limit_on_series_each_status_keeps_its_total(spawn, receiver):
    server = spawn(env=environment(receiver.server_port))
    server.register(WRITE)
    for batch, arguments in enumerate([{"path": "a"}] * 3 + [{"file": "a"}, {}]):
        params = ({"name": "write", "arguments": arguments, "model": f"m{batch}x{n}"} for n in range(700))
        server.write(b"".join(frame(message("repair/toolCall", call)) for call in params))
        server.request("repair/stats")
    assert server.finish() == 0
    series, totals = rows(receiver.received[-1]), Counter()
    for row in series:
        totals[row["status"]] += row["count"]
    assert len(series) <= 2000 and totals == {"clean": 2100, "repaired": 700, "unrepairable": 700}


@pytest.mark.parametrize("switch", [{"OTEL_SDK_DISABLED": "TRUE"}, {"OTEL_METRICS_EXPORTER": "None"}, None])
def test_export_can_be_turned_off(spawn, receiver, root, switch):
    if switch is None:
        (root / "argrepair.json5").write_text("{telemetry: false}")
    server = spawn(env=environment(receiver.server_port, **(switch or {})))
    make_calls(server)
    assert server.finish() == 0 and receiver.received == []


@pytest.mark.extended
def test_a_collector_that_never_answers_holds_up_nothing(spawn):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = spawn(env=environment(silent.getsockname()[1], OTEL_EXPORTER_OTLP_TIMEOUT="600"))
        make_calls(server)
        assert server.request("repair/stats")["counters"] == COUNTED
        assert (server.finish(), server.process.stderr.read()) == (0, b"")


def test_without_the_extra_the_log_says_what_to_install(spawn, receiver, state):
    server = spawn(env=environment(receiver.server_port), command=patched("sys.modules['opentelemetry'] = None"))
    make_calls(server)
    assert server.finish() == 0 and "otel extra" in (state / "argrepair.log").read_text()
