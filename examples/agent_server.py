"""An agent behind a URL, for `modelrig simulate --agent http://127.0.0.1:8700`.

It needs `pip install "mcp>=2" openai`, and reads AGENT_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.
Usage: python agent_server.py [PORT]
"""

import asyncio
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mcp import Client
from openai import AsyncOpenAI

MODEL = os.environ["AGENT_MODEL"]
MAX_STEPS = 8


async def run_agent(prompt: str, system: str, mcp_url: str) -> str:
    # The scenario's make-believe tools, served at mcp_url, take the place of your real ones.
    async with Client(mcp_url) as server, AsyncOpenAI() as model:
        tools = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
            }
            for tool in (await server.list_tools()).tools
        ]
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        for _ in range(MAX_STEPS):
            reply = (await model.chat.completions.create(model=MODEL, messages=messages, tools=tools)).choices[0].message
            if not reply.tool_calls:
                return reply.content or ""
            messages.append(reply.model_dump(exclude_none=True))
            for call in reply.tool_calls:
                result = await server.call_tool(call.function.name, json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result.content[0].text})
        return "I ran out of steps."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        task = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = asyncio.run(run_agent(task["prompt"], task["system"], task["mcp_url"]))
        body = json.dumps({"answer": answer}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    http = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8700), Handler)
    print(f"http://127.0.0.1:{http.server_port}", flush=True)
    http.serve_forever()
