"""Tells from a terminal's bytes whether the left or the right arrow is held down right now.

The terminal is asked for its status many times a second. Its answers come in order with its keys,
so whatever follows an answer was typed after that question was put. Keys that waited in a network
or a buffer are thus known to be old.

With the kitty protocol, a key is held from its press to its release. Any other terminal sends only
repeats, so a key counts as held once it has come, paused, and begun to repeat.
"""

import math
import re
from collections import deque
from typing import NamedTuple

ENTER = b"\x1b[?2004h\x1b[?1004h\x1b[>3u\x1b[?u"
"""Mark pasted text, report the focus, report releases, and say whether that is understood."""
LEAVE = b"\x1b[<u\x1b[?1004l\x1b[?2004l"
QUESTION = b"\x1b[5n"

_QUICK, _LONGEST_DELAY = 0.12, 1.2
"""s: the longest time between two repeats, and before the first."""
_MOST_AT_ONCE, _MOST_QUESTIONS, _LONGEST_SEQUENCE = 4, 50, 64
_TOKEN = re.compile(
    rb"\x1b\[([0-?]*)[ -/]*([@-~])|\x1bO([@-~])|\x1b[^\[O\x1b]|[^\x1b]|\x1b(?=\x1b)"
)
_UNFINISHED = re.compile(rb"\x1b(\[[ -?]*|O)?")
_ARROWS = {b"A": "up", b"B": "down", b"C": "right", b"D": "left"}
_SIGNS = {"left": -1, "right": 1}
_NAMES = {3: "quit", 4: "quit", 8: "erase", 127: "erase", 9: "tab", 10: "enter", 13: "enter"}
_PRESS, _REPEAT, _RELEASE = 1, 2, 3
_CONTROL = 4


class Hold(NamedTuple):
    """A key that is held."""

    number: int
    """Each press has its own."""
    sign: int
    since: float
    """It is known to have been down at this time or later."""


class Keyboard:
    """It has no clock and no file."""

    def __init__(self) -> None:
        self.reports_releases = False
        self.answered = -math.inf
        """When the last question that has been answered was put."""
        self.hold: Hold | None = None
        self._questions: deque[float] = deque()
        self._rest, self._pasting = b"", False
        self._presses, self._sign = 0, 0
        self._times: list[float] = []
        """Of the last few times that this arrow came."""

    def ask(self, now: float) -> bytes:
        """What to write to the terminal."""
        if len(self._questions) >= _MOST_QUESTIONS:
            return b""
        self._questions.append(now)
        return QUESTION

    @property
    def owed(self) -> bool:
        """Whether an answer is still to come."""
        return bool(self._questions)

    def take(self, data: bytes, now: float) -> list[str]:
        """Read what has come. Returns the other keys: characters, or names such as "enter"."""
        keys = [key for token in self._tokens(data) if (key := self._read(token))]
        if sum(event != _RELEASE for _, event in keys) > _MOST_AT_ONCE:
            self._spoil(now)
            return [name for name, event in keys if name not in _SIGNS and event != _RELEASE]
        typed = []
        for name, event in keys:
            if name in _SIGNS:
                self._arrow(_SIGNS[name], event, now)
            elif event != _RELEASE:
                self.hold, self._sign = None, 0
                if name != "away":
                    typed.append(name)
        if self.hold and now - self._times[-1] > _LONGEST_DELAY:
            self.hold = None
        if self.hold and self.reports_releases:
            self.hold = self.hold._replace(since=self.answered)
        return typed

    def _spoil(self, now: float) -> None:
        """No finger does this. The repeats that follow are no new press."""
        self.hold, self._times = None, [now, now]

    def _tokens(self, data: bytes) -> list[re.Match[bytes]]:
        data, self._rest, tokens, at = self._rest + data, b"", [], 0
        while at < len(data):
            if token := _TOKEN.match(data, at):
                tokens.append(token)
            elif len(data) - at < _LONGEST_SEQUENCE and _UNFINISHED.fullmatch(data, at):
                self._rest = data[at:]
                break
            at = token.end() if token else at + 1
        return tokens

    def _read(self, token: re.Match[bytes]) -> tuple[str, int] | None:
        whole, fields, final = token[0], token[1] or b"", token[2] or token[3]
        if whole in (b"\x1b[200~", b"\x1b[201~"):
            self._pasting = whole == b"\x1b[200~"
            return "away", _PRESS
        if self._pasting:
            return None
        if whole == b"\x1b[0n" and self._questions:
            self.answered = self._questions.popleft()
        elif match := re.fullmatch(rb"\x1b\[\?(\d{1,3})u", whole):
            self.reports_releases = bool(int(match[1]) & 2)
        elif whole != b"\x1b[I":
            return _sequence(fields, final) if final else (_character(whole[0]), _PRESS)
        return None

    def _arrow(self, sign: int, event: int, now: float) -> None:
        if event == _RELEASE:
            self.hold = None
            return
        if sign != self._sign:
            self.hold, self._sign, self._times = None, sign, []
        self._times = [*self._times[-3:], now]
        if self.reports_releases:
            begins = event == _PRESS
        else:
            times = [-math.inf] * (4 - len(self._times)) + self._times
            rest, delay, repeat = (times[k + 1] - times[k] for k in range(3))
            begins = rest > _QUICK and _QUICK < delay < _LONGEST_DELAY and 0 < repeat <= _QUICK
        if begins:
            self._presses += 1
            self.hold = Hold(self._presses, sign, self.answered)
        elif self.hold:
            self.hold = self.hold._replace(since=self.answered)


def _character(code: int) -> str:
    return _NAMES.get(code, chr(code) if 32 <= code < 127 else "away")


def _sequence(fields: bytes, final: bytes) -> tuple[str, int]:
    """Anything that is not known, such as a loss of the focus, lets go."""
    match = re.fullmatch(rb"(\d{0,7})[:\d]*(?:;(\d{0,3})(?::([123]))?)?", fields)
    if match is None:
        return "away", _PRESS
    code, modifiers, event = (int(group or 1) for group in match.groups())
    if final == b"u" and (modifiers - 1) & _CONTROL:
        return _character(code & 31 if code < 127 else 0), event
    return _character(code) if final == b"u" else _ARROWS.get(final, "away"), event
