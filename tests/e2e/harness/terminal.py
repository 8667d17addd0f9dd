"""A program on an emulated terminal: type into it and read its screen."""

import contextlib
import re
import signal
import time

import pexpect
import pyte

# Keyboard-protocol and version queries, which pyte would print as text.
UNSUPPORTED = re.compile(r"\x1b\[[<>=][0-9;]*[a-zA-Z]|\x1b\[\?u|\x1b\[\?\d*n")
NOTIFICATION = re.compile(r"\x1b\](?:9;(?!4;)|99;|777;)([^\x07\x1b]*)")


def flatten(text):
    return " ".join(text.split())


class Screen(pyte.Screen):
    """pyte lacks the two codes that scroll a region."""

    bells = 0

    def bell(self, *_):
        self.bells += 1

    def _scroll(self, count, row, step):
        self.save_cursor()
        self.cursor.y = row
        for _ in range(count or 1):
            step()
        self.restore_cursor()

    def scroll_up(self, count=1, **_):
        self._scroll(count, self.margins.bottom if self.margins else self.lines - 1, self.index)

    def scroll_down(self, count=1, **_):
        self._scroll(count, self.margins.top if self.margins else 0, self.reverse_index)


class Stream(pyte.Stream):
    csi = pyte.Stream.csi | {"S": "scroll_up", "T": "scroll_down"}
    events = pyte.Stream.events | {"scroll_up", "scroll_down"}


class Terminal:
    def __init__(self, argv, env, cwd, columns=160, rows=70):
        self.screen = Screen(columns, rows)
        self.stream = Stream(self.screen)
        self.raw = ""
        self.child = pexpect.spawn(
            argv[0],
            argv[1:],
            env=env,
            cwd=cwd,
            dimensions=(rows, columns),
            encoding="utf-8",
            codec_errors="replace",
            # A test run started in the background ignores SIGINT, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def pump(self, seconds):
        deadline = time.time() + seconds
        while time.time() < deadline:
            try:
                data = self.child.read_nonblocking(65536, 0.05)
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                return
            self.raw += data
            self.stream.feed(UNSUPPORTED.sub("", data))

    @property
    def display(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def text(self):
        """The screen as one line, so that a match does not depend on wrapping."""
        return flatten(self.display.replace("│", " "))

    @property
    def notifications(self):
        return NOTIFICATION.findall(self.raw)

    @property
    def bells(self):
        return self.screen.bells

    def until(self, condition, what, timeout=40):
        deadline = time.time() + timeout
        while not (result := condition()):
            assert time.time() < deadline, f"never saw {what}; the screen is:\n{self.display}"
            self.pump(0.1)
        return result

    def expect(self, pattern, timeout=40):
        return self.until(lambda: re.search(pattern, self.text), repr(pattern), timeout)

    def press(self, keys):
        self.child.send(keys)
        self.pump(0.3)

    def submit(self, text):
        self.child.send(text)
        self.pump(0.7)  # an Enter that comes sooner is taken as part of a paste
        self.press("\r")

    def rewind(self, prompts=1):
        """Goes back to before one of the latest prompts, and clears it from the input box."""
        self.submit("/rewind")
        self.expect("Restore the code and/or conversation|Restore and fork|to the point before")
        for _ in range(prompts):
            self.press("\x1b[A")
        self.press("\r")
        self.expect("1. Restore")
        self.press("\r")
        self.pump(0.7)
        self.press("\x15")

    def exit(self):
        self.press("\x15")
        self.submit("/exit")
        self.until(lambda: not self.child.isalive(), "the exit")

    def close(self):
        with contextlib.suppress(pexpect.ExceptionPexpect):
            self.child.close(force=True)
