"""One turn of the real Codex client against a scripted model."""

import json
import sys
from http.server import BaseHTTPRequestHandler

import loopback

CLOSING_WORDS = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
job = json.load(sys.stdin)
requests = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        name = f"number_{len(requests)}"
        item = job["calls"].pop(0) | {"call_id": name} if job["calls"] else CLOSING_WORDS
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.send_event("response.output_item.done", item=item)
        self.send_event("response.completed", response={"id": name})

    def send_event(self, kind, **data):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())


settings = {
    "model": "gpt-5.5",
    "model_provider": "scripted",
    "model_providers.scripted.name": "scripted",
    "model_providers.scripted.base_url": f"{loopback.serve(Model)}/v1",
    "analytics.enabled": "false",
}
command = job["command"] + [f"--config={key}={value}" for key, value in settings.items()]
loopback.report(command, job["env"], requests)
