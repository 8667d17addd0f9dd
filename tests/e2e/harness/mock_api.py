"""A Messages API on loopback that records requests and plays scripted replies."""

import json
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.e2e.harness.prefix_cache import PrefixCache, as_blocks


@dataclass
class Reply:
    text: str = ""
    tools: list = field(default_factory=list)  # (name, input) pairs
    delay: float = 0.0
    status: int = 200
    usage: dict = field(default_factory=dict)


def is_summary_request(body):
    last = next(message for message in reversed(body["messages"]) if message["role"] == "user")
    return "<summary>" in json.dumps(as_blocks(last["content"])[-1])


class MockApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cache = PrefixCache()
        self.script = deque()
        self.requests = []  # requests with tools; the others are side calls such as titles
        self.usages = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """The client drops its connections when it exits."""

    def answer(self, body):
        if not body.get("tools"):
            return Reply('{"title": "Mock title"}'), {"input_tokens": 0, "output_tokens": 0}
        if is_summary_request(body):
            reply = Reply("<analysis>x</analysis><summary>mock summary</summary>")
        else:
            reply = self.script.popleft() if self.script else Reply(f"mock reply {len(self.requests)}.")
        usage = {**self.cache.usage(body), **reply.usage} if reply.status == 200 else {}
        self.usages.append(usage)
        self.requests.append(body)
        return reply, usage


def events(model, reply, usage):
    message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    for name, arguments in reply.tools:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:20]}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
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

    def fail(self, status):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": "mock refusal"}}
        self.send(status, "application/json", json.dumps(error))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self.send(200, "application/json", json.dumps({"input_tokens": len(json.dumps(body)) // 4}))
        if not self.path.startswith("/v1/messages"):
            return self.fail(404)
        reply, usage = self.server.answer(body)
        time.sleep(reply.delay)
        if reply.status != 200:
            return self.fail(reply.status)
        if not body.get("stream"):
            message = next(events(body["model"], reply, usage))["message"]
            return self.send(200, "application/json", json.dumps({**message, "stop_reason": "end_turn"}))
        stream = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(body["model"], reply, usage))
        return self.send(200, "text/event-stream", "".join(stream))
