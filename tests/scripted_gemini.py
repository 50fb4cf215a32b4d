"""One turn of the real Gemini CLI against a scripted model."""

import json
import sys
from http.server import BaseHTTPRequestHandler

import loopback

job = json.load(sys.stdin)
requests = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        part = {"text": "Finished."}
        if request.get("tools"):  # the client also asks for summaries and the like, without tools
            requests.append(request)
            if job["calls"]:
                name, arguments = job["calls"].pop(0)
                part = {"functionCall": {"name": name, "args": arguments}}
        reply = json.dumps({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\n" if "streamGenerateContent" in self.path else reply).encode())


env = job["env"] | {"GOOGLE_GEMINI_BASE_URL": loopback.serve(Model), "GEMINI_API_KEY": "not-a-key"}
loopback.report(job["command"], env, requests)
