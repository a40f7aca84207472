"""What releases have promised to users: Python names, commands and launch arguments.

At a release, run this with the venv's Python. It adds what is new to test/public_interface.json,
which test/test_public_interface.py holds every later version to.
"""

import dis
import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from enum import EnumType
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import typer

import hrc_cell
from commands_reference import commands
from hrc_cell import errors
from hrc_cell.cli.main import app
from hrc_cell.launching.arguments import LAUNCHES

LIST = Path(__file__).parents[1] / "test" / "public_interface.json"


class Promise(NamedTuple):
    """How a function, a class, a command or a launch is used. An attribute only has to exist."""

    order: tuple[str, ...] = ()
    """What it takes by position. More may follow."""
    takes: tuple[str, ...] = ()
    """What it takes by name. More may be added."""
    needs: tuple[str, ...] = ()
    """What must be given. Nothing may be added."""


def released() -> dict[str, Promise]:
    """The stored list."""
    entries = json.loads(LIST.read_text())
    return {name: Promise(**{k: tuple(v) for k, v in one.items()}) for name, one in entries.items()}


def present(names: Iterable[str]) -> dict[str, Promise]:
    """Of this source: each command and launch, and these Python names, as `module:name`."""
    found = {}
    for module, _, name in (one.partition(":") for one in names):
        if (thing := getattr(import_module(module), name, None)) is not None:
            found |= _python(f"{module}:{name}", thing)
    for name, command in ({"hrc": typer.main.get_command(app)} | commands()).items():
        found[name] = _command(command)
    return found | {f"{name}.launch.py": Promise(takes=(*keys,)) for name, keys in LAUNCHES.items()}


def python_names(promises: Iterable[str]) -> set[str]:
    """The `module:name` that these promises are about."""
    parts = (name.split()[0].partition(":") for name in promises)
    return {f"{module}:{path.partition('.')[0]}" for module, colon, path in parts if colon}


def exported() -> set[str]:
    """The errors, and each name in the `__all__` of a package or of a module at the top."""
    root = Path(hrc_cell.__file__).parent
    names = {f"{errors.__name__}:{name}" for name in vars(errors) if not name.startswith("_")}
    for path in {*root.rglob("__init__.py"), *root.glob("*.py")}:
        if "__all__ = [" in path.read_text():
            dotted = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            module = import_module(dotted.removesuffix(".__init__"))
            names |= {f"{module.__name__}:{name}" for name in module.__all__}
    return names


def broken(before: dict[str, Promise], now: dict[str, Promise]) -> Iterator[str]:
    """Each way in which something that worked before does not now."""
    for name, old in before.items():
        if (new := now.get(name)) is None:
            yield f"{name}: gone"
            continue
        if new.order[: len(old.order)] != old.order:
            yield f"{name}: no longer takes {', '.join(old.order)}, in that order"
        yield from (f"{name}: no longer takes {one}" for one in old.takes if one not in new.takes)
        yield from (f"{name}: now needs {one}" for one in new.needs if one not in old.needs)


def _python(name: str, thing: Any) -> dict[str, Promise]:
    if not inspect.isclass(thing):
        return {name: _call(thing)}
    if issubclass(thing, Exception):
        return {f"{name} is {base.__name__}": Promise() for base in thing.__mro__[:-2]}
    made = _call(thing)
    abstract = [f"the method {one}" for one in sorted(getattr(thing, "__abstractmethods__", ()))]
    found = {name: made._replace(needs=(*made.needs, *abstract))}
    for owner in (base for base in thing.__mro__ if base.__module__.startswith("hrc_cell.")):
        for member in {*vars(owner), *inspect.get_annotations(owner), *_assigned(owner)}:
            if not member.startswith("_"):
                found[f"{name}.{member}"] = _call(getattr(thing, member, None))
    return found


def _assigned(owner: type) -> list[str]:
    """The attributes that its constructor sets."""
    if not inspect.isfunction(constructor := vars(owner).get("__init__")):
        return []
    return [one.argval for one in dis.get_instructions(constructor) if one.opname == "STORE_ATTR"]


def _call(thing: Any) -> Promise:
    if not callable(thing):
        return Promise()
    given = [one for one in inspect.signature(thing).parameters.values() if one.name != "self"]
    kind = inspect.Parameter
    stars = {kind.VAR_POSITIONAL: "*", kind.VAR_KEYWORD: "**"}
    return Promise(
        tuple(one.name for one in given if one.kind <= kind.POSITIONAL_OR_KEYWORD),
        tuple(stars.get(one.kind, one.name) for one in given if one.kind > kind.POSITIONAL_ONLY),
        tuple(one.name for one in given if one.default is kind.empty and one.kind not in stars),
    )


def _command(command: Any) -> Promise:
    order, takes, needs = [], [], []
    for one in command.params:
        if one.param_type_name == "argument":
            order.append("values" if one.nargs < 0 else "a value")
            names = [f"argument {len(order)}"]
        else:
            names = [*one.opts, *one.secondary_opts]
            takes += [name + " VALUE" * (0 if one.is_flag else one.nargs) for name in names]
            takes += [f"{names[0]} repeated"] if one.multiple else []
        takes += [f"{names[0]} {choice}" for choice in _choices(one.type_descriptor.annotation)]
        needs += names[:1] if one.required else []
    return Promise(tuple(order), tuple(takes), tuple(needs))


def _choices(kind: Any) -> list[object]:
    if isinstance(kind, EnumType):
        return [one.value for one in kind]
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for inner in get_args(kind) for choice in _choices(inner)]


def main() -> None:
    """Extend the list, unless a promise is broken."""
    before = released()
    now = present(exported() | python_names(before))
    if problems := list(broken(before, now)):
        sys.exit("\n".join(["These would break what users have written:", *problems]))
    lines = [
        f"{json.dumps(name)}: {json.dumps({k: v for k, v in promise._asdict().items() if v})}"
        for name, promise in sorted(now.items())
    ]
    LIST.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{len(now) - len(before)} entries are new, of {len(now)}.")


if __name__ == "__main__":
    main()
