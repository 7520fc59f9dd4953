"""The providers' real clients, each against a loopback server that gives scripted replies."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI


class Providers(ThreadingHTTPServer):
    """Each method gives a client whose calls get these bodies in turn, and then the last again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def openai(self, *bodies, model="gpt-5.5", **settings):
        self.bodies = list(bodies)
        return ChatOpenAI(model=model, base_url=self.url, api_key="x", max_retries=0, **settings)

    def anthropic(self, *bodies):
        self.bodies = list(bodies)
        return ChatAnthropic(model="claude-sonnet-5", base_url=self.url, api_key="x", max_retries=0)

    def gemini(self, *bodies, **settings):
        self.bodies = list(bodies)
        return ChatGoogleGenerativeAI(
            model="gemini-2.5-flash", base_url=self.url, api_key="x", vertexai=False, **settings
        )

    def bedrock(self, *bodies, **settings):
        self.bodies = list(bodies)
        access = {
            "region_name": "us-east-1",
            "endpoint_url": self.url,
            "aws_access_key_id": "x",
            "aws_secret_access_key": "x",
        }
        return ChatBedrockConverse(
            model="us.anthropic.claude-sonnet-4-6",
            region_name="us-east-1",
            client=boto3.client("bedrock-runtime", **access),
            bedrock_client=boto3.client("bedrock", **access),
            **settings,
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        bodies = self.server.bodies
        body = bodies.pop(0) if len(bodies) > 1 else bodies[0]
        is_stream = isinstance(body, str)
        payload = (body if is_stream else json.dumps(body)).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


def completion(text, finish="stop", **message):
    said = {"role": "assistant", "content": text, **message}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "gpt-5.5",
        "choices": [{"index": 0, "message": said, "finish_reason": finish}],
    }


def response(text, *before, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": "m", "role": "assistant", "content": content}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "gpt-5.5",
        "status": "completed",
        "output": [*before, said],
        **fields,
    }


def claude(text, *before, stop="end_turn"):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-5",
        "content": [*before, *([{"type": "text", "text": text}] if text else [])],
        "stop_reason": stop,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def candidate(text, finish="STOP", **fields):
    content = {"role": "model", "parts": [{"text": text}] if text else []}
    return {"candidates": [{"content": content, "finishReason": finish, **fields}]}


def converse(text, stop="end_turn"):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": stop,
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    }


def _words(text):
    return re.findall(r"\s*\S+", text)


def streamed_completion(text):
    deltas = [{"role": "assistant", "content": ""}, *({"content": w} for w in _words(text)), {}]
    choices = [{"index": 0, "delta": d, "finish_reason": None if d else "stop"} for d in deltas]
    chunks = ({**completion(""), "choices": [choice]} for choice in choices)
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def streamed_claude(text):
    deltas = ({"type": "text_delta", "text": word} for word in _words(text))
    events = [
        {"type": "message_start", "message": claude("", stop=None)},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 9},
        },
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def streamed_candidate(text):
    chunks = [*(candidate(word, None) for word in _words(text)), candidate("")]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
