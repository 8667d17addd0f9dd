"""The client in stream-json mode, as an app embeds it."""

import json
import subprocess
import threading

from tests.support.plugin import until


class App:
    def __init__(self, binary, env, cwd):
        argv = [binary, "-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
        env = {**env, "CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}
        self.child = subprocess.Popen(argv, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.events = []
        threading.Thread(target=lambda: self.events.extend(map(json.loads, self.child.stdout)), daemon=True).start()

    def _results(self):
        return sum(event["type"] == "result" for event in self.events)

    def turn(self, prompt):
        ended, message = self._results(), {"type": "user", "message": {"role": "user", "content": prompt}}
        print(json.dumps(message), file=self.child.stdin, flush=True)
        until(lambda: self._results() > ended)

    def expect_line(self, words):
        until(lambda: any(event.get("subtype") == "ui_log" and words in event["text"] for event in self.events))

    def close(self):
        self.child.kill()
        self.child.wait()
