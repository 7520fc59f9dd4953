"""A loopback server that speaks the OpenAI, Anthropic and Bedrock wire formats."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Served:
    """One response. `stop` is "end", "length" or "refusal"."""

    text: str = ""
    status: int = 200
    stop: str = "end"
    model: str | None = None
    hangs: bool = False


class Gateway(ThreadingHTTPServer):
    """Serves `script` in turn, and then its last entry again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        self.closing = threading.Event()


@contextmanager
def running_gateway():
    with Gateway() as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.01,), daemon=True).start()
        yield gateway
        gateway.closing.set()
        gateway.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        gateway = self.server
        gateway.requests.append(request)
        served = gateway.script[min(len(gateway.requests), len(gateway.script)) - 1]
        if served.hangs:
            gateway.closing.wait(30)
        if self.path.endswith("/converse"):
            body = _bedrock(served)
        elif served.status != 200:
            body = {"type": "error", "error": {"type": "error", "message": served.text}}
        else:
            body = (_anthropic if "/messages" in self.path else _openai)(request, served)
        payload = json.dumps(body).encode()
        with suppress(ConnectionError):  # the client has given up
            self.send_response(served.status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


def _openai(request, served):
    message = {"role": "assistant", "content": None}
    if served.stop == "refusal":
        message["refusal"] = served.text
    elif "tools" in request:
        function = {"name": request["tools"][0]["function"]["name"], "arguments": served.text}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
    else:
        message["content"] = served.text
    finish = "length" if served.stop == "length" else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": served.model or request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def _bedrock(served):
    if served.status != 200:
        kind = "ThrottlingException" if served.status == 429 else "ValidationException"
        return {"__type": kind, "message": served.text}
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": served.text}]}},
        "stopReason": "guardrail_intervened" if served.stop == "refusal" else "end_turn",
        "usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120},
        "metrics": {"latencyMs": 1},
    }


def _anthropic(request, served):
    block = {"type": "text", "text": served.text}
    if "tools" in request and served.stop != "refusal":
        try:
            arguments = json.loads(served.text)
        except ValueError:
            arguments = {}  # what is left of a call that was cut off
        name = request["tools"][0]["name"]
        block = {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}
    stops = {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": served.model or request["model"],
        "content": [block],
        "stop_reason": stops[served.stop],
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }
