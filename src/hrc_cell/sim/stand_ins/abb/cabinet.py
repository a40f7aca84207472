"""The state of a YuMi's controller, as its web services show and change it."""

import re

from hrc_cell.drivers.abb.yumi import LETTERS, TASKS
from hrc_cell.sim.loose.wiring import Wiring
from hrc_cell.sim.stand_ins.abb.hand import Hand
from hrc_cell.sim.stand_ins.abb.web import Request, RequestError, States

_START_FORM = {"regain", "execmode", "cycle", "condition", "stopatbp", "alltaskbytsp"}
_OPTIONS = ["RobotWare Base", "616-1 PC Interface", "623-1 Multitasking"]


class Cabinet:
    """It is in automatic mode, with its motors on and its program stopped."""

    def __init__(self, module: str, options: list[str]) -> None:
        self.state, self.mode, self.running = "motoron", "AUTO", False
        self.version, self.options = "6.08.1040", _OPTIONS + options
        self.tasks = dict.fromkeys(TASKS.values(), "norm") | {"HRC_TORQUES": "semistatic"}
        self.modules = ["BASE", module, "HrcHand"]
        self.main = module
        """The module in which the arms' tasks begin."""
        self.pointer = module
        self.at_main = True
        """False once the program has run, until its pointer is reset."""
        self.outputs, self.wiring = [0] * 8, Wiring({}, "")
        self.hands = {letter: Hand() for letter in LETTERS.values()}

    def serve(self, request: Request) -> States | None:
        """Raises `RequestError`."""
        method, path, fields = request
        if fields.get("json") != "1":
            raise RequestError(406, "The stand-in speaks only JSON")
        if method == "POST" and path == "/rw/rapid/execution":
            self._execute(fields)
            return None
        sets = method == "POST" and fields.get("action") == "set"
        if not (sets or method == "GET"):
            raise RequestError(400, "Unknown action")
        if signal := re.fullmatch(r"/rw/iosystem/signals/(?:\w+/\w+/)?(\w+)", path):
            return self._signal(signal[1], fields.get("lvalue", "") if sets else None)
        if symbol := re.fullmatch(r"/rw/rapid/symbol/data/RAPID/T_ROB_([LR])/HrcHand/(\w+)", path):
            return self._symbol(symbol[1], symbol[2], fields.get("value", "") if sets else None)
        if sets:
            raise RequestError(400, "Unknown action")
        return self._show(path, fields)

    def _show(self, path: str, fields: dict[str, str]) -> States:
        execution = "running" if self.running else "stopped"
        if path == "/rw/rapid/execution":
            return [{"ctrlexecstate": execution, "cycle": "once"}]
        if path == "/rw/rapid/tasks":
            return [
                {"name": name, "type": kind, "taskstate": "link", "excstate": execution[:4]}
                | {"active": "On", "motiontask": str(name in TASKS.values()).upper()}
                for name, kind in self.tasks.items()
            ]
        if path == "/rw/rapid/modules" and fields.get("task") in TASKS.values():
            return [{"name": name, "type": "ProgMod"} for name in self.modules]
        if re.fullmatch(r"/rw/rapid/tasks/T_ROB_[LR]/pcp", path):
            return [{"_title": "progpointer", "modulemame": self.pointer, "routinename": "main"}]
        plain = {
            "/rw/panel/ctrlstate": [{"ctrlstate": self.state}],
            "/rw/panel/opmode": [{"opmode": self.mode}],
            "/rw/system": [{"name": "stand-in", "rwversion": self.version}],
            "/rw/system/options": [{"option": option} for option in self.options],
        }
        if path not in plain:
            raise RequestError(404, "Resource not found")
        return plain[path]

    def _execute(self, fields: dict[str, str]) -> None:
        action = fields.get("action")
        if action == "stop":
            self.running = False
        elif self.mode != "AUTO":
            raise RequestError(403, "Not allowed in manual mode")
        elif self.running:
            raise RequestError(400, "Not allowed while the program runs")
        elif action == "resetpp":
            self.pointer, self.at_main = self.main, True
        elif action != "start" or not fields.keys() >= _START_FORM:
            raise RequestError(400, "Invalid argument")
        elif self.state != "motoron":
            raise RequestError(400, "The motors are off")
        elif not self.at_main:
            raise RequestError(400, "The stand-in resumes no half-done move")
        else:
            self.running, self.at_main = True, False

    def _signal(self, name: str, level: str | None) -> States | None:
        if wire := re.fullmatch(r"custom_(D[IO])_([0-7])", name):
            short, sensors = wire[1] + wire[2], self.wiring.sensors()
            if level is None:
                now = sensors.get(short, sensors.get(name, self.outputs[int(wire[2])]))
                return [{"name": name, "type": wire[1], "lvalue": f"{now:d}"}]
            if wire[1] != "DO" or level not in ("0", "1"):
                raise RequestError(403, "Rejected")
            self.outputs[int(wire[2])] = int(level)
            for alias in (short, name):
                self.wiring.switch(alias, level == "1")
            return None
        hand = re.fullmatch(r"hand_(\w+)_([LR])", name)
        if hand and level is None and hand[1] in (signals := self.hands[hand[2]].signals()):
            return [{"name": name, "type": "GI", "lvalue": str(signals[hand[1]])}]
        raise RequestError(400, "Signal not found")

    def _symbol(self, letter: str, name: str, value: str | None) -> States | None:
        hand = self.hands[letter]
        values = {"hrc_hand": str(hand.order).replace(" ", ""), "hrc_hand_done": f"{hand.done:g}"}
        if name not in values or "HrcHand" not in self.modules:
            raise RequestError(400, "Symbol not found")
        if value is None:
            return [{"value": values[name]}]
        if name != "hrc_hand" or self.mode != "AUTO":
            raise RequestError(403, "Rejected")
        hand.write(value, running=self.running)
        return None
