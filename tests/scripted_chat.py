"""One turn of the real Copilot CLI or OpenCode against a scripted model, by the Chat Completions API."""

import json
import sys
from http.server import BaseHTTPRequestHandler

import loopback

job = json.load(sys.stdin)
requests = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said, ending = {"content": "Finished."}, "stop"
        if request.get("tools"):  # the clients also ask for titles and the like, without tools
            requests.append(request)
            if job["calls"]:
                name, arguments = job["calls"].pop(0)
                function = {"name": name, "arguments": json.dumps(arguments)}
                call = {"index": 0, "id": f"call_{len(request['messages'])}", "type": "function", "function": function}
                said, ending = {"tool_calls": [call]}, "tool_calls"
        streams = request.get("stream")
        choice = {"index": 0, "delta" if streams else "message": {"role": "assistant", **said}, "finish_reason": ending}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = json.dumps({"id": "reply", "created": 0, "model": "scripted", "choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if streams else reply).encode())


address = f"{loopback.serve(Model)}/v1"
env = {name: value.replace("MODEL_ADDRESS", address) for name, value in job["env"].items()}
loopback.report(job["command"], env, requests)
