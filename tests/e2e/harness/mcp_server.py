"""An MCP server on stdio with one tool."""

import json
import sys

TOOL = {"name": "lookup", "description": "Looks a word up.", "inputSchema": {"type": "object", "properties": {}}}

if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = {"tools": [TOOL]} if request["method"] == "tools/list" else {}
            if request["method"] == "initialize":
                version, info = request["params"]["protocolVersion"], {"name": "words", "version": "1"}
                result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
