"""Plans, judged by the verifier and the nonsmooth solver; and plans that those must turn down."""

import re
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import trimesh
import yaml

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.lean import NoPlanError, find_plan, motions, verify
from hrc_cell.mechanisms.lean.balance import balance
from hrc_cell.mechanisms.lean.holding import Holder
from hrc_cell.mechanisms.lean.witness import Witness
from hrc_cell.studies.lean.trial import feet_only, hold_postures, props

pytestmark = pytest.mark.xdist_group("lean")
ONE_STEP = {"goal.stand": {"xyz": (0.15, 0, 0)}}


def faults(scene, plan):
    return "\n".join(verify(scene, plan).faults)


def weakened(tree, joint, effort):
    return replace(tree, joints=tree.joints | {joint: replace(tree.joints[joint], effort=effort)})


@pytest.mark.parametrize("name", ["can", "walk", "stairs", "quadruped"])
def test_each_case_is_planned_and_verified(scene_of, plan_of, name):
    assert not faults(scene_of(name), plan_of(name))
    used = {contact.surface for stage in plan_of(name).stages for contact in stage.contacts}
    assert used == set(scene_of(name).surfaces)


def test_a_quadruped_holds_its_postures(scene_of, plan_of):
    assert {hold.held for hold in hold_postures(scene_of("quadruped"), plan_of("quadruped"))} == {
        True
    }


def test_the_can_takes_the_table(scene_of, plan_of):
    scene, (q, contacts) = scene_of("can", {"planner.patience": 15}), plan_of("can").postures()[-1]
    assert props(scene, plan_of("can")) == ["left_palm on table_top"]
    witness = Witness(scene)
    witness.move(q)
    assert balance(scene, witness, [c for c in contacts if c.patch in scene.feet]).reserve < 0
    torques = balance(scene, witness, contacts).torques
    assert Holder(scene).hold(q, torques).held
    assert Holder(scene, without=["table"]).hold(q, torques).drift > 0.04
    with pytest.raises(NoPlanError, match=r"nearest posture is 0\.1\d\d m") as refusal:
        find_plan(feet_only(scene))
    assert refusal.value.exit_status == 3


def test_a_can_within_reach_is_not_leant_for(scene_of):
    scene = scene_of("can", {"goal.reach.target": (1.4, -0.1, 0.8)})
    assert not props(scene, find_plan(scene))


def test_the_search_is_bounded(scene_of):
    with pytest.raises(NoPlanError, match=r"after 4 attempts.*planner\.attempts") as refusal:
        find_plan(scene_of("walk", {"planner.attempts": 4}))
    assert 1.5 < refusal.value.nearest < 2.7


@pytest.mark.parametrize(("name", "share"), [("can", 0.0), ("stairs", 0.95)])
def test_a_stop_is_heeded_at_once_even_while_a_plan_is_filled_in(scene_of, plan_of, name, share):
    asked, effort = count(), plan_of(name).effort
    allowed = int(share * effort.iterations)
    with pytest.raises(NoPlanError, match=r"Raise 'planner\.seconds'") as refusal:
        find_plan(scene_of(name), stop=lambda: next(asked) >= allowed)
    assert refusal.value.effort.attempts == (effort.attempts if share else 0)
    assert refusal.value.effort.iterations < allowed + (25 if share else 160)
    assert refusal.value.nearest < 2


def test_a_start_names_all_links_that_are_too_near(scene_of):
    tree = scene_of("walk").whole_tree
    chest = tree.links["chest"]
    shell = replace(chest.collisions[0], size=(1.0, 1.2, 0.9))  # The arms cannot get out of it.
    chest = replace(chest, collisions=(shell,))
    tree = replace(tree, links=tree.links | {chest.name: chest})
    with pytest.raises(RefusedError, match="too near") as refusal:
        find_plan(scene_of("walk", ONE_STEP, tree))
    pairs = yaml.safe_load(str(refusal.value).splitlines()[-1])["may_overlap"]
    assert len(pairs) > 1
    assert find_plan(scene_of("walk", ONE_STEP | {"robot.may_overlap": pairs}, tree)).stages


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        (
            {
                "solids.floor.pose": {"xyz": (1.2, 0, -0.3), "rpy": (0, -0.2, 0)},
                "surfaces.floor.friction": 0.1,
            },
            "slips",
        ),
        ({"solids.pillar": {"size": (3, 3, 1), "pose": {"xyz": (0, 0, 0.8)}}}, "start"),
        ({"start.base.xyz": (-1, 0, 0.83)}, "m away"),
    ],
)
def test_a_start_that_cannot_be_stood_in_is_refused(scene_of, changes, why):
    with pytest.raises(RefusedError, match=why) as refusal:
        find_plan(scene_of("walk", changes))
    assert "cannot stand at the start" in str(refusal.value)


def test_a_weak_knee_is_spared(scene_of):
    plain = scene_of("walk", ONE_STEP)
    weak = scene_of("walk", ONE_STEP, weakened(plain.whole_tree, "left_knee", 20.0))
    assert "no forces" in faults(weak, find_plan(plain))
    assert not faults(weak, find_plan(weak))


def test_a_robot_of_meshes_ducks_under_a_beam(scene_of, tmp_path):
    tree, file = scene_of("walk").whole_tree, tmp_path / "ball.stl"
    trimesh.creation.icosphere(1, 0.5).export(file)
    head = tree.links["head"]
    head = replace(head, collisions=(replace(head.collisions[0], kind="mesh", uri=file.as_uri()),))
    beam = {"size": (0.1, 2, 0.1), "pose": {"xyz": (0.3, 0, 1.6)}}
    changes = {"solids.pillar": beam, "goal.stand": {"xyz": (0.35, 0, 0)}}
    scene = scene_of("walk", changes, replace(tree, links=tree.links | {"head": head}))
    assert not faults(scene, find_plan(scene))
    assert "mm from pillar" in faults(scene, find_plan(scene, collisions=False))


def test_an_edge_that_is_cut_between_two_good_samples_is_found(scene_of, monkeypatch):
    monkeypatch.setattr(motions, "_RISE", 0.0)  # So a swinging foot may graze its next step.
    plan = find_plan(scene := scene_of("stairs"))
    found = faults(scene, replace(plan, stages=plan.stages[-5:-2])).splitlines()
    (cut,) = (fault for fault in found if "sample" in fault)
    assert re.search(r"on the way here, \w+_foot is -\d\S* mm from landing", cut)


def test_the_verifier_finds_each_kind_of_fault(scene_of, plan_of):
    scene, plan = scene_of("quadruped"), plan_of("quadruped")
    first, second, third = plan.stages[:3]

    def of(*stages, scene=scene):
        return faults(scene, replace(plan, stages=stages))

    def shifted(column, by):
        return first._replace(path=first.path + by * np.eye(first.path.shape[1])[column])

    assert "0.10 mm off its place" in of(shifted(2, 1e-4))
    assert "neck is beyond its limit" in of(shifted(7 + plan.joints.index("neck"), 0.2))
    assert "mm from fl_shin" in of(shifted(7 + plan.joints.index("fl_hip"), -1.2))
    assert "from the scenario's start" in of(shifted(0, 0.5))
    turned = scene_of("quadruped", {"start.base.rpy": (0, 0, 1)})
    assert "from the start's heading" in of(first, scene=turned)
    twice = (first.contacts[0]._replace(surface="kerb"), *first.contacts)
    assert "a patch in two places" in of(first._replace(contacts=twice))
    assert "jumps" in of(second._replace(path=second.path[::4]))
    assert "exactly one contact" in of(first, third)
    assert "does not start where" in of(first, third)
    assert "no forces" in of(first._replace(contacts=first.contacts[:2]))
    assert "from the target" in of(first)
    assert "may not use" in of(
        *plan.stages[-1:], scene=scene_of("quadruped", {"surfaces.kerb.patches": []})
    )
    assert "off its place" in of(
        first, scene=scene_of("quadruped", {"solids.floor.size": (1, 2, 0.1)})
    )
    assert "from the goal" in of(
        first, scene=scene_of("quadruped", {"goal": {"stand": {"xyz": (0.1, 0, 0)}}})
    )
