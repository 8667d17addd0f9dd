"""An MCP server on stdio. With no arguments it has one small tool; else COUNT tools with descriptions of LENGTH."""

import json
import sys

TOOL = {"name": "lookup", "description": "Looks a word up.", "inputSchema": {"type": "object", "properties": {}}}


def tools(count=0, length=0):
    description = ("Looks a word up in one more dictionary. " * length)[:length]
    return [{**TOOL, "name": f"lookup{number}", "description": description} for number in range(count)] or [TOOL]


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = {}
            if request["method"] == "tools/list":
                result = {"tools": tools(*map(int, sys.argv[1:]))}
            elif request["method"] == "tools/call":
                result = {"content": [{"type": "text", "text": "A meaning of the word. " * 100}]}
            elif request["method"] == "initialize":
                version, info = request["params"]["protocolVersion"], {"name": "words", "version": "1"}
                result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
