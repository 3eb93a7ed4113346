"""A stand-in for a hosted model: a real HTTP server that speaks chat completions."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = object()


def completion(content, finish_reason="stop", **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Answer({"model": "stand-in-1", "choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 4}})


def error(status, message="It went wrong.", code=None, **headers):
    return Answer({"error": {"message": message, "code": code}}, status, headers)


def first_options(request):
    properties = request["response_format"]["json_schema"]["schema"]["properties"]
    return completion({key: schema.get("enum", ["Fine."])[0] for key, schema in properties.items()})


class ModelServer(ThreadingHTTPServer):
    """Plays `script` in order, and after that whatever `respond` makes of each request."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.respond, self.requests, self.headers, self.lock = [], first_options, [], [], Lock()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append(self.headers)
            answer = self.server.script.pop(0) if self.server.script else None
        answer = answer or self.server.respond(request)
        if answer is HANG_UP:
            return
        body = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
