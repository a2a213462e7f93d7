"""A small agent, traced by a real instrumentation: `traced_agent.py PRODUCER FILE [--stream]`.

It talks to the server that the environment names, and writes its spans as OTLP JSON. Each
instrumentation patches its client for good, so each gets a process of its own.
"""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

MODEL = "simulated"
SYSTEM = "You book tables."
TURNS = ("Book a table for Mia.", "Thanks.")
PIXEL = "iVBORw0KGgo="
IS_STREAMED = "--stream" in sys.argv
LIMIT = 2 if "--tight" in sys.argv else 99
SCHEMAS = {
    name: {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]}
    for name, field in (("find_guest", "name"), ("book_table", "guest"))
}


def find_guest(name: str) -> str:
    """Find a guest."""
    return json.dumps({"id": "g-4", "name": name})


def book_table(guest: str) -> str:
    """Book a table."""
    return f"Table 7 is held for {guest}."


TOOLS = {tool.__name__: tool for tool in (find_guest, book_table)}


def anthropic_loop():
    from anthropic import Anthropic

    api, messages = Anthropic().messages, []
    tools = [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()]
    request = {"model": MODEL, "max_tokens": 99, "system": SYSTEM, "tools": tools}
    for text in TURNS:
        content = [{"type": "text", "text": text}]
        if "--image" in sys.argv:
            source = {"type": "base64", "media_type": "image/png", "data": PIXEL}
            content.append({"type": "image", "source": source})
        while content:
            messages.append({"role": "user", "content": content})
            if IS_STREAMED:
                with api.stream(**request, messages=messages) as stream:
                    for _ in stream:
                        pass
                    reply = stream.get_final_message()
            else:
                reply = api.create(**request, messages=messages)
            messages.append({"role": "assistant", "content": reply.content})
            content = [
                {"type": "tool_result", "tool_use_id": b.id, "content": TOOLS[b.name](**b.input)}
                for b in reply.content
                if b.type == "tool_use"
            ]


def anthropic_runner():
    from anthropic import Anthropic, beta_tool

    messages = []
    for text in TURNS:
        messages.append({"role": "user", "content": text})
        runner = Anthropic().beta.messages.tool_runner(
            model=MODEL,
            max_tokens=99,
            system=SYSTEM,
            tools=[beta_tool(tool) for tool in TOOLS.values()],
            messages=list(messages),
        )
        for reply in runner:
            messages.append({"role": "assistant", "content": reply.content})
            messages += filter(None, [runner.generate_tool_call_response()])


def openai_loop():
    from openai import OpenAI
    from openai.lib.streaming.chat import ChatCompletionStreamState

    api, messages = OpenAI().chat.completions, [{"role": "system", "content": SYSTEM}]
    tools = [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name, schema in SCHEMAS.items()
    ]
    for text in TURNS:
        new = [{"role": "user", "content": text}]
        while new:
            messages += new
            request = {"model": MODEL, "tools": tools, "messages": messages, "max_tokens": LIMIT}
            if IS_STREAMED:
                state, usage = ChatCompletionStreamState(), {"include_usage": True}
                for chunk in api.create(**request, stream=True, stream_options=usage):
                    state.handle_chunk(chunk)
                reply = state.current_completion_snapshot.choices[0].message
            else:
                reply = api.create(**request).choices[0].message
            messages.append(reply.model_dump(exclude_none=True))
            new = [
                {
                    "role": "tool",
                    "tool_call_id": call.id,
                    "content": TOOLS[call.function.name](**json.loads(call.function.arguments)),
                }
                for call in reply.tool_calls or ()
            ]


def responses_loop():
    from openai import OpenAI

    api, items = OpenAI().responses, []
    tools = [{"type": "function", "name": name, "parameters": one} for name, one in SCHEMAS.items()]
    request = {"model": MODEL, "instructions": SYSTEM, "tools": tools, "max_output_tokens": LIMIT}
    for text in TURNS:
        new = [{"role": "user", "content": text}]
        while new:
            items += new
            reply = api.create(**request, input=items, stream=IS_STREAMED)
            output = (list(reply)[-1].response if IS_STREAMED else reply).output
            items += [item.model_dump(exclude_none=True) for item in output]
            new = [
                {
                    "type": "function_call_output",
                    "call_id": item.call_id,
                    "output": TOOLS[item.name](**json.loads(item.arguments)),
                }
                for item in output
                if item.type == "function_call"
            ]


def pydantic_ai_agent():
    from pydantic_ai import Agent

    Agent.instrument_all()
    agent = Agent(f"openai-chat:{MODEL}", instructions=SYSTEM, tools=list(TOOLS.values()))
    history = []
    for text in TURNS:
        history = agent.run_sync(text, message_history=history).all_messages()


def instrument(library, provider):
    if library == "openllmetry":
        from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor
        from opentelemetry.instrumentation.openai import OpenAIInstrumentor
    elif library == "openinference":
        from openinference.instrumentation.anthropic import AnthropicInstrumentor
        from openinference.instrumentation.openai import OpenAIInstrumentor
    else:
        if library == "langfuse":
            import langfuse.openai

            langfuse.Langfuse(
                public_key="dummy",
                secret_key="dummy",
                base_url=os.environ["ANTHROPIC_BASE_URL"],
                tracer_provider=provider,
                span_exporter=InMemorySpanExporter(),
            )
        return
    AnthropicInstrumentor().instrument()
    OpenAIInstrumentor().instrument()


def main(producer, file):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    library, _, client = producer.partition(":")
    instrument(library, provider)
    agents = {
        "anthropic": anthropic_loop,
        "runner": anthropic_runner,
        "openai": openai_loop,
        "responses": responses_loop,
        "agent": pydantic_ai_agent,
    }
    root = provider.get_tracer("agent").start_as_current_span("booking")
    with root if "--one-trace" in sys.argv else nullcontext():
        agents[client]()
    Path(file).write_text(MessageToJson(encode_spans(exporter.get_finished_spans())), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:3])
