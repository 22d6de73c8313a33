"""The counters as OpenTelemetry metrics. The SDK reads its own `OTEL_*` variables."""

import logging
import os
import threading
from typing import TYPE_CHECKING

from ..system.log import log
from ..version import __version__
from .counter_key import Key, overflow
from .counts import Counts

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics.export import MetricExporter

# The SDK takes 2,000 series and strips the attributes of any more, so each status has one left for its overflow.
_MAX_NAMED_SERIES = 2000 - 3
_PATIENCE_AT_EXIT = 3.0


def _choice(*variables: str) -> str:
    """The first that is set. OpenTelemetry's named values are good in any case, and a blank one is unset."""
    return next(filter(None, (os.environ.get(variable, "").strip().lower() for variable in variables)), "")


def open_exporter() -> "Exporter | None":
    """None unless the environment asks for OTLP and it can be had."""
    exporters = map(str.strip, (_choice("OTEL_METRICS_EXPORTER") or "otlp").split(","))
    if _choice("OTEL_SDK_DISABLED") == "true" or "otlp" not in exporters:
        return None
    # The SDK would write each failure to standard error, which nobody may be reading.
    logger = logging.getLogger("opentelemetry")
    logger.addHandler(_ToLog(logging.ERROR))
    logger.propagate = False
    try:
        return Exporter()
    except ImportError as error:
        log(f"OTEL_* asks for metrics, but {error.name} is not installed: install argrepair with the otel extra.")
    except Exception as error:
        log(f"The OpenTelemetry exporter did not start: {error}")
    return None


class _ToLog(logging.Handler):
    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (line := f"OpenTelemetry: {record.getMessage()[:300]}") != self._last:
            self._last = line
            log(line)


def _otlp_exporter() -> "MetricExporter":
    protocol = _choice("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL") or "http/protobuf"
    if protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as over_grpc

        return over_grpc.OTLPMetricExporter()
    if protocol != "http/protobuf":
        raise ValueError(f"the protocol must be http/protobuf or grpc, not {protocol}")
    from opentelemetry.exporter.otlp.proto.http import metric_exporter as over_http

    return over_http.OTLPMetricExporter()


class Exporter:
    def __init__(self) -> None:
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
        from opentelemetry.sdk.resources import Resource

        resource = Resource.create()
        if str(resource.attributes.get("service.name")).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": "argrepair", "service.version": __version__}))
        reader = PeriodicExportingMetricReader(_otlp_exporter())
        self._provider = MeterProvider([reader], resource, shutdown_on_exit=False)
        meter = self._provider.get_meter("argrepair", __version__)
        self._calls = meter.create_counter("argrepair.calls", "{call}", "Tool calls, by what came of them.")
        self._observed = meter.create_counter(
            "argrepair.observed_calls", "{call}", "Those of argrepair.calls that were only observed, and ran untouched."
        )
        self._series: set[Key] = set()

    def add(self, counts: Counts) -> None:
        for call, count in counts.calls.items():
            key = call.total
            if key not in self._series and len(self._series) >= _MAX_NAMED_SERIES:
                key = overflow(key)
            self._series.add(key)
            attributes = dict(zip(("model", "tool", "status", "shape"), key, strict=True))
            self._calls.add(count, attributes)
            if call.is_observed:
                self._observed.add(count, attributes)

    def close(self) -> None:
        """Send what is left, unless the collector is too slow."""
        last = threading.Thread(target=self._provider.shutdown, daemon=True)
        last.start()
        last.join(_PATIENCE_AT_EXIT)
