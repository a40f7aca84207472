"""`hrc demo lean`: a legged robot plans where to step and where to lean."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.showing import (
    VIEW_PORT,
    FilmOption,
    RvizOption,
    ViewOption,
    ViewPortOption,
    check_showing,
    show_motion,
)
from hrc_cell.files import check_folder, check_outputs, new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.mechanisms.lean import Plan
    from hrc_cell.mechanisms.lean.scene import Scene
    from hrc_cell.studies.lean.trial import Trial


def lean(
    scenario: Annotated[str, typer.Argument(help="can, walk, stairs, or a YAML file.")] = "can",
    plan: Annotated[
        Path | None, typer.Option(help="Check and show this plan.json, with no search.")
    ] = None,
    feet_only: Annotated[
        bool, typer.Option("--feet-only", help="Use only the patches that it starts on.")
    ] = False,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: ViewOption = False,
    rviz: RvizOption = False,
    view_port: ViewPortOption = VIEW_PORT,
    film: FilmOption = None,
    as_json: JsonOption = False,
) -> None:
    """A simulated humanoid, or your own robot, plans where to step and what to lean on."""
    from hrc_cell.studies.lean import load_plan, load_scene, save_plan, trial
    from hrc_cell.studies.lean.drawing import motion_of
    from hrc_cell.studies.lean.loading import scenario_path
    from hrc_cell.studies.lean.report import caveats, comparison, write_report

    scene, source = load_scene(scenario), scenario_path(scenario)
    scene = trial.feet_only(scene) if feet_only else scene
    check_folder(out)
    check_outputs([film], [source, plan])
    check_showing(view, rviz, view_port, film)
    found, seconds = (load_plan(plan, scene), None) if plan else _search(scene, as_json)
    tried = _try(scene, found, seconds)
    folder = new_folder(out, time.strftime("lean_%Y%m%d_%H%M%S")).absolute()
    if not tried.problems:
        save_plan(folder / "plan.json", found)
    result = {"simulated": True, "scenario": str(source), "folder": str(folder)} | tried.summary()
    write_atomic(folder / "summary.json", json.dumps({"version": 1} | result, indent=2).encode())
    motion = motion_of(tried, f"Where to lean: {source.stem[:80]}")
    write_report(folder, tried, motion)
    if problems := tried.problems:
        say("\n  ".join([f"The plan is not good. Of {len(problems)} problems:", *problems[:5]]))
    else:
        say(
            f"All {result['samples']} samples are verified, and all {result['postures']} postures "
            f"are held in the simulation. {comparison(tried)}".strip()
        )
    for caveat in caveats(tried):
        say(caveat)
    say(f"The report is {folder / 'report.html'}")
    if as_json:
        print_json(result)
    show_motion(folder, motion, view=view, rviz=rviz, view_port=view_port, film=film)
    raise typer.Exit(int(bool(problems)))


def _search(scene: "Scene", as_json: bool) -> tuple["Plan", float]:
    from hrc_cell.mechanisms.lean import NoPlanError
    from hrc_cell.mechanisms.lean.postures import warm_up
    from hrc_cell.studies.lean.trial import props, timed_plan

    say(f"Planning, for at most {scene.scenario.planner.seconds:g} s. A first run compiles too.")
    warm_up(scene)
    found, seconds = timed_plan(scene)
    if isinstance(found, NoPlanError):
        if as_json:
            near = {"nearest_m": found.nearest, "plan_s": seconds, "search": found.effort._asdict()}
            print_json({"error": str(found), "exit_status": found.exit_status, **near})
        say(f"hrc: {found}")
        raise typer.Exit(found.exit_status)
    leaning = f", and leans with {', '.join(used)}" if (used := props(scene, found)) else ""
    say(f"Planned in {seconds:.1f} s. It changes contact {len(found.stages) - 1} times{leaning}.")
    return found, seconds


def _try(scene: "Scene", plan: "Plan", seconds: float | None) -> "Trial":
    from hrc_cell.mechanisms.lean import verify
    from hrc_cell.studies.lean.trial import Trial, feet_only, hold_postures, props, timed_plan

    say("Verifying each sample.")
    verdict, holds, unaided = verify(scene, plan), [], None
    if not verdict.faults:
        say("Holding each posture in the nonsmooth solver.")
        holds = hold_postures(scene, plan)
    if seconds is not None and props(scene, plan):
        say("Planning on the feet alone, for comparison.")
        unaided = timed_plan(feet_only(scene))[0]
    return Trial(scene, plan, verdict, holds, seconds, unaided)
