"""A Messages API on loopback that records requests and plays scripted replies."""

import json
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.e2e.harness.prefix_cache import PrefixCache, as_blocks, thinking_signatures, tokens_in, unmarked

UNBOUND_THINKING = "messages.1.content.0: Invalid `signature` in `thinking` block"
SUMMARY = "<analysis>x</analysis><summary>mock summary" + " and more of it" * 800 + "</summary>"


@dataclass
class Reply:
    text: str = ""
    tools: list = field(default_factory=list)  # (name, input) pairs
    thinking: str = ""
    signature: str = ""
    error: str = "mock refusal"
    delay: float = 0.0
    status: int = 200
    usage: dict = field(default_factory=dict)


def is_summary_request(body):
    last = next(message for message in reversed(body["messages"]) if message["role"] == "user")
    text = json.dumps(as_blocks(last["content"])[-1])
    return "<summary>" in text and "<task-notification>" not in text and "mock summary" not in text


def is_main_thread(body):
    """A subagent cannot ask the user."""
    return any(tool["name"] == "AskUserQuestion" for tool in body["tools"])


class MockApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cache = PrefixCache()
        self.script, self.subagent_script = deque(), deque()
        self.requests = []  # requests with tools; the others are side calls such as titles
        self.usages, self.arrivals = [], []
        self.refused_thinking = self.summary_delay = 0
        self.drops_marks = False  # as some gateways do
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """The client drops its connections when it exits."""

    def answer(self, body):
        arrived = time.perf_counter()
        if not body.get("tools"):
            return Reply('{"title": "Mock title"}'), {"input_tokens": 0, "output_tokens": 0}
        *sent, (_, signature) = thinking_signatures(body["messages"])
        if any(block["signature"] != fitting for block, fitting in sent):
            self.refused_thinking += 1
            return Reply(status=400, error=UNBOUND_THINKING), {}
        if is_summary_request(body):
            reply = Reply(SUMMARY, delay=self.summary_delay)
        else:
            script = self.script if is_main_thread(body) or not self.subagent_script else self.subagent_script
            reply = script.popleft() if script else Reply(f"mock reply {len(self.requests)}.")
        if self.drops_marks:
            body = json.loads(json.dumps(body), object_hook=unmarked)
        reply = replace(reply, signature=signature)
        output = 12 + tokens_in(reply.text + reply.thinking + json.dumps(reply.tools))
        usage = {**self.cache.usage(body), "output_tokens": output, **reply.usage} if reply.status == 200 else {}
        self.usages.append(usage)
        self.arrivals.append(arrived)
        self.requests.append(body)
        return reply, usage


def events(model, reply, usage):
    message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    if reply.thinking:
        deltas = (
            {"type": "thinking_delta", "thinking": reply.thinking},
            {"type": "signature_delta", "signature": reply.signature},
        )
        blocks.insert(0, ({"type": "thinking", "thinking": "", "signature": ""}, *deltas))
    for name, arguments in reply.tools:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:20]}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (start, *deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": "tool_use" if reply.tools else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, status, content_type, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.send_header("request-id", f"req_{uuid.uuid4().hex[:24]}")
        self.end_headers()
        self.wfile.write(data)

    def fail(self, status, message="mock refusal"):
        kind = "invalid_request_error" if status < 500 else "api_error"
        error = {"type": "error", "error": {"type": kind, "message": message}}
        self.send(status, "application/json", json.dumps(error))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self.send(200, "application/json", json.dumps({"input_tokens": tokens_in(json.dumps(body))}))
        if not self.path.startswith("/v1/messages"):
            return self.fail(404)
        with self.server.lock:
            reply, usage = self.server.answer(body)
        time.sleep(reply.delay)
        if reply.status != 200:
            return self.fail(reply.status, reply.error)
        if not body.get("stream"):
            message = next(events(body["model"], reply, usage))["message"]
            return self.send(200, "application/json", json.dumps({**message, "stop_reason": "end_turn"}))
        stream = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(body["model"], reply, usage))
        return self.send(200, "text/event-stream", "".join(stream))
