"""The spans are made by OpenTelemetry's SDK, and written by its console exporter or its OTLP encoder."""

import io
import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.authoring.replay.support import CHAT_TOOL, CLEAN, REPAIRED, RESPONSES_TOOL, SCHEMA, as_lines, random_id


def console(spans):
    out = io.StringIO()
    ConsoleSpanExporter(out=out).export(spans)
    return out.getvalue()


def otlp(spans):
    return as_lines(MessageToDict(encode_spans(spans[:1])), MessageToDict(encode_spans(spans[1:])))


@pytest.fixture(params=[console, otlp])
def export(request):
    def exported(*all_attributes, as_events=False):
        provider, kept = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
        provider.add_span_processor(SimpleSpanProcessor(kept))
        for attributes in all_attributes:
            with provider.get_tracer("t").start_span("s", attributes=None if as_events else attributes) as span:
                span.add_event("gen_ai.client.inference.operation.details", attributes if as_events else None)
        return request.param(kept.get_finished_spans())

    return exported


def message(id, arguments):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": id, "name": "edit", "arguments": arguments}]}


def chat(history, output, reason="tool_call", encode=json.dumps):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.response.finish_reasons": [reason],
        "gen_ai.tool.definitions": encode([RESPONSES_TOOL]),
        "gen_ai.input.messages": encode([{"role": "user", "parts": [{"type": "text", "content": "Go"}]}, *history]),
        "gen_ai.output.messages": encode([output]),
    }


def execution(id, arguments=None):
    given = {} if arguments is None else {"gen_ai.tool.call.arguments": json.dumps(arguments)}
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "edit", "gen_ai.tool.call.id": id, **given}


@pytest.mark.parametrize("id", [random_id(1), "call_0"])
@pytest.mark.parametrize("as_events", [False, True])
def test_a_call_counts_once_over_the_spans_that_mention_it(replay, export, id, as_events):
    first, last = message(id, REPAIRED), message("call_1", "{path: 'a'}")
    agent = {**chat([first], last), "gen_ai.operation.name": "invoke_agent"}
    spans = [chat([], first), execution(id, REPAIRED), {"http.method": "GET"}, chat([first], last, "length"), agent]
    done = replay(export(*spans, as_events=as_events))
    assert (done.status, done.counts, done["byCode"], list(done["byModel"])) == (0, (0, 1, 1), {"truncated": 1}, ["m"])


def test_structured_attributes_keep_their_types(replay, export):
    sent = {"path": "a", "lines": 3, "dryRun": False}
    assert replay(export(chat([], message("c", sent), encode=list))).counts == (1, 0, 0)


def test_spans_of_tools_alone(replay, export):
    done = replay(export(execution("a", REPAIRED), execution("b")), tools=[CHAT_TOOL])
    assert (done.counts, done["unjudged"]["noArguments"]) == ((0, 1, 0), {"edit": 1})


def test_a_tool_recorded_by_name_alone_has_no_schema(replay, export):
    span = {**chat([], message("c", REPAIRED)), "gen_ai.tool.definitions": '[{"type": "function", "name": "edit"}]'}
    assert replay(export(span))["unjudged"]["noSchema"] == {"edit": 1}
    assert replay(export(span), tools=[CHAT_TOOL]).counts == (0, 1, 0)


def test_the_older_indexed_attributes(replay, export):
    span = {
        "gen_ai.request.model": "m",
        "llm.request.functions.0.name": "edit",
        "llm.request.functions.0.parameters": json.dumps(SCHEMA),
        "gen_ai.completion.0.finish_reason": "tool_calls",
        "gen_ai.completion.0.tool_calls.0.name": "edit",
        "gen_ai.completion.0.tool_calls.0.arguments": json.dumps(REPAIRED),
    }
    assert replay(export(span)).counts == (0, 1, 0)


def test_a_cut_attribute_is_named_and_the_rest_counted(replay, export):
    done = replay(export({**chat([], message("c", CLEAN)), "gen_ai.input.messages": '[{"role": "us'}))
    assert (done.status, done.counts) == (2, (1, 0, 0)) and "gen_ai.input.messages is not JSON" in done.stderr


def test_a_tools_span_gives_its_calls_result(replay, export):
    failed = {**execution("b", REPAIRED), "error.type": "TypeError", "exception.message": "unexpected keyword"}
    done = replay(export(execution("a", CLEAN), failed), tools=[CHAT_TOOL])
    assert {fate: len(causes) for fate, causes in done.fates.items()} == {"worked": 1, "mended": 1}


@pytest.fixture(params=["console", "otlp"])
def export_events(request):
    def exported(*events):
        provider, kept = LoggerProvider(shutdown_on_exit=False), InMemoryLogRecordExporter()
        provider.add_log_record_processor(SimpleLogRecordProcessor(kept))
        for name, fields in events:
            provider.get_logger("t").emit(event_name=name, **fields)
        logs = kept.get_finished_logs()
        if request.param == "console":
            return "".join(f"{log.to_json()}\n" for log in logs)
        return as_lines(MessageToDict(encode_logs(logs)))

    return exported


@pytest.mark.parametrize("place", ["attributes", "body"])
def test_content_in_a_log_event(replay, export_events, place):
    first = message("call_0", REPAIRED)
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call_0", "response": "ok"}]}
    chats = (chat([], first), chat([first, result], message("call_0", CLEAN)))
    done = replay(export_events(*(("gen_ai.client.inference.operation.details", {place: one}) for one in chats)))
    assert (done.status, done.counts, list(done.fates)) == (0, (1, 1, 0), ["needless", "noResult"])


@pytest.mark.parametrize("id", [random_id(1), "call_0"])
def test_the_older_events_of_one_message_each(replay, export_events, id):
    made = {"tool_calls": [{"id": id, "function": {"name": "edit", "arguments": json.dumps(REPAIRED)}}]}
    without_content = {"tool_calls": [{"id": "other", "function": {"name": "edit"}}]}
    history = [("user.message", {"content": "Go"}), ("assistant.message", made)]
    history += [("tool.message", {"id": id, "content": "Error: invalid"})]
    events = [history[0], ("choice", {"finish_reason": "tool_calls", "message": made})]
    events += [*history, ("choice", {"message": without_content}), *history, ("choice", {"message": {"content": "."}})]
    done = replay(export_events(*((f"gen_ai.{name}", {"body": body}) for name, body in events)), tools=[CHAT_TOOL])
    assert (done.counts, done["unjudged"]["noArguments"]) == ((0, 1, 0), {"edit": 1}) and "mended" in done.fates
