"""From a file to a `Scenario`, with the checks that a schema cannot make."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded, read_text
from hrc_cell.robot.description import load_robot
from hrc_cell.settings import nearest
from hrc_cell.studies.scenario.document import MAX_BYTES, Document, Element, label_of, walk
from hrc_cell.studies.scenario.overrides import override, settings_of
from hrc_cell.studies.scenario.parts import read_part
from hrc_cell.studies.scenario.schema import shipped_folder
from hrc_cell.studies.scenario.terms import Floor, Manipulator, Part, Scenario, Signal

MOST = {"LINK": 100, "TOY": 50, "FIXTURE": 100, "SENSOR": 200, "PARAMETER": 200, "shape": 400}
_PERIOD, _SLOWEST_STREAM = 0.01, 0.02


def shipped_scenarios() -> dict[str, Path]:
    """Their files, by name."""
    return {path.stem: path for path in sorted(shipped_folder().glob("*.xml"))}


def open_document(source: str | Path) -> Document:
    """Of a file, or of a shipped scenario. It is not validated yet."""
    shipped = shipped_scenarios()
    path = shipped.get(str(source), home_expanded(source))
    if not (path.suffix or os.path.lexists(path)):
        raise InputError(
            f"there is no scenario '{source}'. Give a file, or one of {', '.join(shipped)}."
        )
    return Document(read_text(path, MAX_BYTES, "scenario"), path)


def load_scenario(source: str | Path, overrides: Mapping[str, object] | None = None) -> Scenario:
    """Read a file or a shipped scenario, with these values in place of its own.

    Raises `InputError` with the line and the element, or with the names nearest to a wrong one.
    """
    document = open_document(source)
    if not overrides:
        return read_scenario(document)
    document.validate()
    override(document, overrides)
    try:
        return read_scenario(document)
    except InputError as error:
        given = ", ".join(f"{name}={str(value)[:80]}" for name, value in overrides.items())
        raise InputError(f"{error}\nThe file was read with {given}.") from error


def read_scenario(document: Document) -> Scenario:
    """Validate it, and read it."""
    document.validate()
    _check_counts(document)
    root = document.root
    timing, controller, scene, body = (
        document.one(root, tag) for tag in ("SIMULATION", "CONTROLLER", "SCENE", "MANIPULATOR")
    )
    manipulator, toys = _manipulator(document, body), _parts(document, scene, "TOY")
    _check_labels(document, manipulator, toys)
    _check_followers(document, body)
    robot, floor = manipulator.robot, document.one(scene, "FLOOR")
    period = document.number(timing, "period", robot.period if robot else _PERIOD)
    if robot and period > _SLOWEST_STREAM:
        raise document.error(
            timing, f"{robot.name} needs a stream. Give a period of {_SLOWEST_STREAM:g} or less."
        )
    patchbox, parameters = document.one(body, "PATCHBOX"), controller.findall("PARAMETER")
    _check_unique(document, parameters, {"program", "timeout"})
    return Scenario(
        path=document.path.absolute(),
        text=document.text(),
        settings=settings_of(document),
        units=document.units,
        states_units=root.find("UNITS") is not None,
        inputs=_patched(document, patchbox.findall("INPUT"), manipulator.motors(), "motor"),
        outputs=_patched(document, patchbox.findall("OUTPUT"), manipulator.sensors(), "sensor"),
        steps=max(1, math.ceil(document.number(timing, "duration") / period - 1e-6)),
        period=period,
        substeps=math.ceil(period / document.number(timing, "step") - 1e-6),
        gravity=document.number(timing, "gravity"),
        seed=int(document.number(timing, "seed")),
        program=_program(document, controller),
        timeout=document.number(controller, "timeout"),
        parameters={label_of(one): document.number(one, "value") for one in parameters},
        floor=None
        if floor.getparent() is None
        else Floor(document.number(floor, "friction"), document.flag(floor, "touchable")),
        fixtures=_parts(document, scene, "FIXTURE"),
        toys=toys,
        manipulator=manipulator,
    )


def _parts(document: Document, scene: Element, tag: str) -> tuple[Part, ...]:
    return tuple(
        read_part(document, element, f"{tag.lower()}{index + 1 if index else ''}")
        for index, element in enumerate(scene.findall(tag))
    )


def _program(document: Document, controller: Element) -> str:
    program = Path(word := document.word(controller, "program"))
    if program.is_absolute() or ".." in program.parts:
        raise document.error(
            controller, "its program lies outside the scenario's folder. Name it with --controller."
        )
    return word


def _manipulator(document: Document, body: Element) -> Manipulator:
    arm, hand = body.find("ARM"), body.find("HAND")
    parts = [None if element is None else read_part(document, element) for element in (arm, hand)]
    if arm is None and hand is None:
        raise document.error(body, "it is empty. Give it an <ARM>, a <HAND> or both.")
    if arm is None:
        return Manipulator(None, parts[1], None, "")
    document.one(arm, "LINKCHAIN")
    name, side = document.word(arm, "robot"), document.word(arm, "side")
    robot = load_robot(name) if name else None
    for child in arm.iterchildren("*") if robot else ():
        if child.tag not in ("POSITION", "QUATERNION"):
            raise document.error(child, f"{name} has its own links. Put this in the <HAND>.")
    sides = [chain.name for chain in robot.chains if chain.name] if robot else []
    if side and side not in sides:
        fix = f"Give {' or '.join(sides)}" if sides else "It is for a robot with two arms"
        raise document.error(arm, f"there is no side '{side}'. {fix}.")
    return Manipulator(parts[0], parts[1], robot, side or "".join(sides[:1]))


def _check_counts(document: Document) -> None:
    counts = Counter[str]()
    for element in walk(document.root):
        kind = "shape" if element.tag in ("BOX", "SPHERE", "CYLINDER") else element.tag
        counts[kind] += 1
        if counts[kind] > MOST.get(kind, math.inf):
            raise document.error(
                element, f"this is over the limit of {MOST[kind]} {kind.lower()}s."
            )


def _check_labels(document: Document, manipulator: Manipulator, toys: Sequence[Part]) -> None:
    skipped = ("INPUT", "OUTPUT", "PARAMETER")
    labelled = [e for e in walk(document.root) if label_of(e) and e.tag not in skipped]
    named = Manipulator(None, None, manipulator.robot, "")
    taken = {"time", "simulation", "controller", "units"}
    taken |= {signal.label for signal in named.motors() + named.sensors()}
    taken |= {f"{toy.label}.{axis}" for toy in toys for axis in "xyz"}
    elements = document.root.findall("SCENE/TOY")
    taken |= {toy.label for toy, e in zip(toys, elements, strict=True) if not label_of(e)}
    _check_unique(document, labelled, taken)


def _check_unique(document: Document, elements: Sequence[Element], taken: set[str]) -> None:
    seen: dict[str, Element] = {}
    for element in elements:
        if (label := label_of(element)) in taken:
            raise document.error(element, "this label has a meaning already. Choose another.")
        first: Element = seen.setdefault(label, element)
        if first is not element:
            raise document.error(
                element, f"<{first.tag}> on line {first.sourceline} has this label. Use it once."
            )


def _check_followers(document: Document, body: Element) -> None:
    joints = list(body.iter("JOINT"))
    leaders = {label_of(j): j for j in joints if label_of(j) and "follows" not in j.attrib}
    for joint in joints:
        if not (name := document.word(joint, "follows")):
            continue
        if name not in leaders:
            hint = f"The nearest is '{nearest(name, leaders)}'" if leaders else "Label one"
            raise document.error(joint, f"'{name}' is no joint that moves by itself. {hint}.")
        own, led = (
            (document.flag(j, "linear"), document.number(j, "start"))
            for j in (joint, leaders[name])
        )
        if own != led:
            raise document.error(joint, f"it follows {name}. Give both the same linear and start.")


def _patched(
    document: Document, wires: Sequence[Element], signals: Sequence[Signal], what: str
) -> tuple[Signal, ...]:
    _check_unique(document, wires, set())
    known = {signal.label: signal for signal in signals}
    for wire in wires:
        if (label := label_of(wire)) not in known:
            hint = f"The nearest is '{nearest(label, known)}'" if known else f"Add a {what}"
            raise document.error(wire, f"no {what} has this label. {hint}.")
    return tuple(known[label_of(wire)] for wire in wires)
