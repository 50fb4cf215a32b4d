"""One turn of the real Claude Code client against a scripted model."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler

import loopback

job = json.load(sys.stdin)
requests = []


def events_for(call, number):
    """A streamed reply of the Messages API: a tool call, or closing words: those given, or the usual."""
    if isinstance(call, list):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        content = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, content = {"type": "text", "text": ""}, {"type": "text_delta", "text": call or "Finished."}
    tokens = {"input_tokens": 5, "output_tokens": 5}
    yield "message_start", {"message": {"id": f"msg_{number}", "role": "assistant", "content": [], "usage": tokens}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": content}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": tokens}
    yield "message_stop", {}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = None
        if request.get("tools"):  # the client also asks for titles and the like, without tools
            requests.append(request)
            call = job["calls"].pop(0) if job["calls"] else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, data in events_for(call, time.time_ns()):  # a resumed session drops a call whose id it has seen
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())


env = job["env"] | {"ANTHROPIC_BASE_URL": loopback.serve(Model), "ANTHROPIC_API_KEY": "not-a-key"}
loopback.report(job["command"], env, requests)
