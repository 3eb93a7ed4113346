"""A stand-in for a hosted model: a real HTTP server that speaks OpenAI's, Anthropic's and Gemini's protocols."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Lock, Thread


@dataclass
class Answer:
    body: object  # JSON, text, bytes, or an iterator of bytes that is sent piece by piece
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP, SILENCE = object(), object()


def completion(content, finish_reason="stop", **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Answer({"model": "stand-in-1", "choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 4}})


def plain_completion(text, finish_reason="length"):
    usage = {"prompt_tokens": 9, "completion_tokens": 4}
    return Answer({"model": "stand-in-1", "choices": [{"text": text, "finish_reason": finish_reason}], "usage": usage})


def anthropic_message(*blocks, stop_reason="end_turn"):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    usage = {"input_tokens": 9, "output_tokens": 4, "output_tokens_details": {"thinking_tokens": 3}}
    message = {"type": "message", "role": "assistant", "model": "stand-in-1", "content": content}
    return Answer(message | {"stop_reason": stop_reason, "usage": usage})


def gemini_reply(*parts, finish_reason="STOP"):
    content = {"role": "model", "parts": [{"text": part} if isinstance(part, str) else part for part in parts]}
    candidate = {"finishReason": finish_reason, **({"content": content} if parts else {})}
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 1, "thoughtsTokenCount": 3}
    return Answer({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "stand-in-1"})


def error(status, message="It went wrong.", code=None, **headers):
    return Answer({"error": {"message": message, "code": code}}, status, headers)


def first_options(request):
    """In the request's own protocol: the first option of each field, or a sentence where there is no schema."""
    if "contents" in request:
        wrap, schema = gemini_reply, request["generationConfig"].get("responseJsonSchema")
    elif "output_config" in request:
        wrap, schema = anthropic_message, request["output_config"].get("format", {}).get("schema")
    else:
        wrap, schema = completion, request.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema is None:
        return wrap("Stay calm.")
    return wrap(json.dumps({key: first_value(field) for key, field in schema["properties"].items()}))


def first_value(field):
    if field.get("type") == "array":
        return field["items"]["enum"]
    return field.get("enum", [field.get("minimum", 0) if field.get("type") in ("integer", "number") else "Fine."])[0]


def makers_objection(path, headers, request):
    """What Anthropic and Google reject, by their SDKs and their guides."""
    if path.endswith("/messages"):
        return anthropics_objection(headers["anthropic-version"], request)
    if alias := re.match(r"/v1/(models/gemini-[\w-]+-latest):", path):
        return error(404, f"{alias[1]} is not found for API version v1, or is not supported for generateContent.")
    if "gemini-2.5" in path and "thinkingLevel" in request["generationConfig"].get("thinkingConfig", {}):
        return error(400, "Thinking level is not supported for this model.")
    return None


def anthropics_objection(version, request):
    temperature, thinking = request.get("temperature"), request.get("thinking", {}).get("type", "disabled")
    if bound := re.search(r'"(minimum|maximum|maxItems)":', json.dumps(request.get("output_config", {}))):
        return error(400, f"output_config.format.schema: property '{bound[1]}' is not supported")
    if temperature is not None and version != "2023-06-01":
        return error(400, "temperature: Extra inputs are not permitted")
    if temperature not in (None, 1) and re.match(r"claude-\w+-(5|4-[78])", request["model"]):
        return error(400, "`temperature` is deprecated for this model.")
    if thinking == "adaptive" and "-4-5" in request["model"]:
        return error(400, "adaptive thinking is not supported on this model")
    if temperature not in (None, 1) and thinking != "disabled":
        return error(400, "`temperature` may only be set to 1 when thinking is enabled.")
    return None


class ModelServer(ThreadingHTTPServer):
    """Plays `script` in order, and after that whatever `respond` makes of each request that its maker would take."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"  # the address for anthropic and google
        self.url, self.paths = f"{self.origin}/v1", []
        self.script, self.respond, self.requests, self.headers, self.lock = [], first_options, [], [], Lock()
        self.listing = None  # what GET /v1/models gives
        self.is_waited_on, self.was_left = Event(), Event()  # of a reply that never comes, or never ends
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # as when a worker is killed
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        if len(body := self.rfile.read(length := int(self.headers["Content-Length"]))) < length:
            raise ConnectionAbortedError
        request = json.loads(body)
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append(self.headers)
            self.server.paths.append(self.path)
            answer = self.server.script.pop(0) if self.server.script else None
        answer = answer or makers_objection(self.path, self.headers, request) or self.server.respond(request)
        if answer is SILENCE or isinstance(getattr(answer, "body", None), Iterator):
            self.keep_waiting(answer)
            return
        self.close_connection = answer is HANG_UP or "Content-Length" in answer.headers
        if answer is HANG_UP:
            return
        body = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_head(answer.status, {"Content-Length": len(body)} | answer.headers)
        self.wfile.write(body)

    def do_GET(self):
        body = json.dumps(self.server.listing).encode()
        self.send_head(200 if self.server.listing else 404, {"Content-Length": len(body)})
        self.wfile.write(body)

    def keep_waiting(self, answer):
        """Until the client closes the connection, or the pieces run out."""
        self.close_connection = True
        self.server.is_waited_on.set()
        try:
            if answer is SILENCE:
                self.rfile.read(1)
            else:
                self.send_head(answer.status, {"Connection": "close"} | answer.headers)
                self.wfile.writelines(answer.body)
        finally:
            self.server.was_left.set()

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass
