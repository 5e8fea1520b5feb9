"""A small MCP server for standard input and output. Its one tool fetches any URL, which is reason to confine it."""

import json
import sys
import urllib.request
from typing import Any

MOST_BYTES = 1 << 20
FETCH = {"name": "fetch", "description": "Returns the text at a URL",
         "inputSchema": {"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]}}


def fetch(url: str) -> dict[str, Any]:
    try:
        with urllib.request.urlopen(url, timeout=30) as answer:
            text, failed = answer.read(MOST_BYTES).decode(errors="replace"), False
    except (OSError, ValueError) as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def answer(call: dict[str, Any]) -> dict[str, Any]:
    match call:
        case {"method": "initialize"}:
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                               "serverInfo": {"name": "fetch", "version": "1"}}}
        case {"method": "ping"}:
            return {"result": {}}
        case {"method": "tools/list"}:
            return {"result": {"tools": [FETCH]}}
        case {"method": "tools/call", "params": {"name": "fetch", "arguments": {"url": str(url)}}}:
            return {"result": fetch(url)}
        case {"method": "tools/call"}:
            return {"error": {"code": -32602, "message": "the one tool is fetch, and it needs a url"}}
    return {"error": {"code": -32601, "message": "no such method"}}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:  # A notification gets no answer.
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer(message)}), flush=True)
