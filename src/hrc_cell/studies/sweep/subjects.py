"""What one run of a sweep does, with a cell and with a scenario."""

import math
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hrc_cell.errors import HrcError, InputError
from hrc_cell.files import real_path
from hrc_cell.resources import config_dir
from hrc_cell.settings import nearest, validate_settings
from hrc_cell.studies.shift.settings import Shift
from hrc_cell.studies.sweep.bundle import Bundle, below
from hrc_cell.studies.sweep.study import Study

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell

ROBOT, _SHIFT, _ARGUMENTS = "robot", "shift.", "shift.arguments."
_PROGRAM = "controller.program"
_OF_THE_SHIFT = [_SHIFT + key for key in Shift.model_fields if key not in ("script", "arguments")]


class Subject(ABC):
    """It holds all that a run needs, so it can be sent to another host."""

    foreign: Sequence[Path] = ()
    """Programs that a scenario would start, other than the shipped ones."""

    def __init__(self, study: Study, folder: Path, path: Path, *more: Path) -> None:
        given = {name: [value] for name, value in study.fixed.items()} | study.axes
        texts = ((name, one) for name in given for one in given[name] if isinstance(one, str))
        # Any other absolute path may be a script's output, which must not count as a change.
        paths = (folder / one for name, one in texts if name == ROBOT or not one.startswith("/"))
        named = filter(os.path.isfile, paths)
        self.bundle = Bundle([path, *more, *named, *study.files])
        self._study, self._folder, self._path = study, folder, path

    def check(self) -> None:
        """Refuse what would fail in every run: a wrong name, or a file that was not taken along."""
        self._check(Path("/"))
        with tempfile.TemporaryDirectory(prefix="hrc_") as scratch:
            self.bundle.unpack(Path(scratch))
            try:
                self._check(Path(scratch))
            except InputError as error:
                raise InputError(
                    f"{str(error).replace(scratch, '')}\nRuns work on a copy of the study's files, "
                    "and this one was not found for it. List it, or its folder, under 'files'."
                ) from error

    def run(self, values: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
        """The figures. This changes the working directory, so it needs a process of its own."""
        self.bundle.unpack(scratch)
        (here := below(scratch, self._folder)).mkdir(parents=True, exist_ok=True)
        os.chdir(here)
        figures = self._run(self._study.fixed | dict(values), scratch)
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    @abstractmethod
    def prepare(self) -> None:
        """Load what every run needs."""

    @abstractmethod
    def _check(self, root: Path) -> None: ...

    @abstractmethod
    def _run(self, values: dict[str, Any], root: Path) -> dict[str, float]: ...


class CellRuns(Subject):
    """The cell works a shift. Its driver is the simulator, and no setting can change that."""

    def __init__(self, study: Study, folder: Path) -> None:
        from hrc_cell.cell.load import cell_path

        super().__init__(study, folder, cell_path(study.cell), *filter(None, [study.shift.script]))

    def prepare(self) -> None:
        """Load what every run needs."""
        for module in ("launching.overrides", "scripting.offline", "studies.shift.simulated"):
            import_module(f"hrc_cell.{module}")

    def _check(self, root: Path) -> None:
        from hrc_cell.launching.arguments import OF_THE_ARM
        from hrc_cell.launching.setting_names import SettingNames

        study = self._study
        names = SettingNames(self._load(root, study.fixed).settings, layout=True)
        for name in (*study.fixed, *study.vary):
            place = names[name].location if name in names else ()
            if len(place) == 3 and place[0] == "arms" and place[2] in OF_THE_ARM:
                raise InputError(
                    f"'{name}' cannot be set, since a sweep always runs the simulator. For other "
                    f"robots, vary '{ROBOT}'."
                )
            is_argument = name.startswith(_ARGUMENTS) and study.shift.script
            if not (place or is_argument or name in (ROBOT, *_OF_THE_SHIFT)):
                raise InputError(names.unknown(name, (ROBOT, *_OF_THE_SHIFT)))

    def _run(self, values: dict[str, Any], root: Path) -> dict[str, float]:
        from hrc_cell.launching.overrides import overridden
        from hrc_cell.studies.shift.simulated import simulate_shift

        own = {k: v for k, v in values.items() if k != ROBOT and not k.startswith(_SHIFT)}
        cell = overridden(self._load(root, values), own, layout=True)
        worked = simulate_shift(cell.to_yaml(), self._shift(values, root))
        measured = worked.measured
        return {
            "cycle_time_s": measured.duration / (measured.workpieces or math.nan),
            "cycles_per_hour": 3600 * measured.workpieces / measured.duration,
            **{f"share.{mode}": share for mode, share in measured.shares.items()},
            **{f"cycle_time_s.{mode}": 1 / rate for mode, rate in measured.rates.items() if rate},
            "stops": worked.stops,
            "collisions": worked.collisions,
            "shift_s": measured.duration,
            **{f"script.{name}": value for name, value in worked.own.items()},
        }

    def _load(self, root: Path, values: Mapping[str, Any]) -> "Cell":
        from hrc_cell.cell.load import load_cell

        if Path(robot := str(values.get(ROBOT, ""))).suffix:
            robot = str(below(root, self._folder / robot))
        return load_cell(str(below(root, self._path)), robot=robot, driver="sim")

    def _shift(self, values: Mapping[str, Any], root: Path) -> Shift:
        data = self._study.shift.model_dump()
        data["script"] = data["script"] and below(root, data["script"])
        for name, value in values.items():
            if name.startswith(_ARGUMENTS):
                data["arguments"][name.removeprefix(_ARGUMENTS)] = value
            elif name.startswith(_SHIFT):
                data[name.removeprefix(_SHIFT)] = value
        return validate_settings(data, Shift, "shift")


class ScenarioRuns(Subject):
    """The scenario runs with its own controller."""

    def __init__(self, study: Study, folder: Path) -> None:
        from hrc_cell.studies.scenario import load_scenario

        scenario = load_scenario(study.scenario)
        given = [study.fixed.get(_PROGRAM), *study.axes.get(_PROGRAM, ())]
        beside = {name: folder / name for name in given if isinstance(name, str)}
        there = set(filter(os.path.isfile, beside.values()))
        self._beside = {name: path for name, path in beside.items() if path in there}
        """Programs that the sweep file names count from its folder first."""
        names = [scenario.program, *(n for n in beside if n not in self._beside)]
        # Left behind, a user's own program would silently give way to a shipped one of that name.
        places = scenario.path.parent, scenario.path.parent / "controllers"
        programs = [place / name for name in names if isinstance(name, str) for place in places]
        found = [*filter(os.path.isfile, programs), *self._beside.values()]
        shipped = real_path(config_dir())
        super().__init__(study, folder, scenario.path, *found)
        self.foreign = [one for one in found if not real_path(one).is_relative_to(shipped)]

    def prepare(self) -> None:
        """Load what every run needs."""
        import_module("hrc_cell.studies.scenario")

    def _check(self, root: Path) -> None:
        from hrc_cell.studies.scenario import load_scenario

        names = load_scenario(below(root, self._path)).settings
        for name in (*self._study.fixed, *self._study.vary):
            if name not in names:
                raise InputError(
                    f"the scenario has no setting '{name[:200]}'. The nearest is "
                    f"'{nearest(name, names)}'."
                )

    def _run(self, values: dict[str, Any], root: Path) -> dict[str, float]:
        from hrc_cell.studies.scenario import load_scenario, run_scenario

        texts = {k: " ".join(map(str, v)) if isinstance(v, list) else v for k, v in values.items()}
        controller = []
        if own := self._beside.get(str(values.get(_PROGRAM))):
            controller = [str(below(root, own))]
            del texts[_PROGRAM]
        scenario = load_scenario(below(root, self._path), texts)
        outcome = run_scenario(scenario, controller=controller)
        if outcome.ending != "finished":
            raise HrcError(f"{outcome.ending}: {outcome.message}")
        return dict(outcome.figures)


def subject_of(study: Study, folder: Path) -> Subject:
    """With a copy of its files as they are now. `folder` is the sweep file's."""
    return (CellRuns if study.cell else ScenarioRuns)(study, real_path(folder))
