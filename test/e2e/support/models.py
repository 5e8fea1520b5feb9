"""Models that run one shell command, and then say that they are done."""

import json

from .wire import response

DONE = "The turn is over."


def stream(*events):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return response("Content-Type: text/event-stream", body=body.encode())


def anthropic(command):
    def reply(request):
        if not request.target.startswith("/v1/messages"):
            return response(status="404 Not Found")
        if b'"tool_result"' in request.body or b'"name":"Bash"' not in request.body:
            block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}, "end_turn"
        else:
            block, reason = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "mock",
            "content": [],
            "usage": usage,
        }
        return stream(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        )

    return reply


def openai(command):
    def reply(request):
        if request.method != "POST":
            return response(status="426 Upgrade Required" if request.header("Upgrade") else "404 Not Found")
        item = {
            "type": "function_call",
            "call_id": "call_1",
            "name": "exec_command",
            "arguments": json.dumps({"cmd": command}),
        }
        if b'"function_call_output"' in request.body:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
        return stream(
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_1"}},
        )

    return reply
