import math
import pickle

import numpy as np
import pytest
from lxml import etree

from hrc_cell.errors import InputError
from hrc_cell.studies.scenario import load_scenario, schema
from hrc_cell.studies.scenario.reading import shipped_scenarios
from hrc_cell.studies.scenario.rig import Rig
from hrc_cell.studies.scenario.wiring import joined, patched
from pages import blocks
from scenarios import simulated, slider, written

# Only the paper's elements and attributes, so there is neither a version nor a UNITS.
PAPER = """<?xml version="1.0"?>
<!DOCTYPE TEST SYSTEM "absent.dtd">
<TEST>
  <SCENE>
    <FLOOR/>
    <TOY><POSITION x="400" z="15"/><SPHERE radius="15" density="1"/></TOY>
  </SCENE>
  <MANIPULATOR>
    <PATCHBOX>
      <INPUT>M7</INPUT> <INPUT>M0</INPUT>
      <OUTPUT>SLIP2</OUTPUT> <OUTPUT>ACC1</OUTPUT>
    </PATCHBOX>
    <ARM>
      <POSITION z="100"/> <QUATERNION/> <BOX length="200" width="60" depth="60" density="1"/>
      <LINKCHAIN>
        <LINK>
          <POSITION z="150"/> <BOX length="100" width="40" depth="40" density="1"/>
          <JOINT linear="false" axis="z" label="J0"><MOTOR maxforce="5">M0</MOTOR></JOINT>
        </LINK>
        <LINK/>
      </LINKCHAIN>
    </ARM>
    <HAND>
      <SPHERE radius="20"/> <POSITION z="70"/> <JOINT label="wrist"/>
      <LINKCHAIN label="finger1">
        <LINK><SENSOR label="ACC1" type="acceleration" logged="false"/></LINK>
      </LINKCHAIN>
      <LINKCHAIN label="finger2">
        <LINK label="phlange2.1">
          <POSITION z="50.0" x="30"/>
          <QUATERNION angle="180" ux="0" uy="0" uz="1"/>
          <BOX length="50" width="10" depth="10" density="0.1"/>
          <JOINT linear="true" axis="x" label="J7">
            <UPPERLIMIT damping="5000" stiffness="1000" range="0"/>
            <LOWERLIMIT damping="5000" stiffness="1000" range="-35"/>
            <MOTOR maxforce="0.01">M7</MOTOR>
          </JOINT>
          <SENSOR logged="true" gain="1.0" label="SLIP2" size="10" type="slip">
            <POSITION x="5" y="0" z="20"/>
          </SENSOR>
        </LINK>
        <LINK/>
      </LINKCHAIN>
    </HAND>
  </MANIPULATOR>
  <NOTES/>
</TEST>
"""


def test_the_papers_elements_load_and_its_light_finger_stops_at_its_stiff_limit(tmp_path):
    scenario = load_scenario(written(tmp_path, PAPER))
    assert [signal.label for signal in scenario.inputs] == ["M7", "M0"]
    assert not scenario.states_units
    finger = next(part for part in scenario.manipulator.parts() if part.label == "phlange2.1")
    assert finger.shapes[0].mass == pytest.approx(0.5e-3)
    assert finger.parent_T_part[:3] == pytest.approx(
        np.array([[-1, 0, 0, 0.03], [0, -1, 0, 0], [0, 0, 1, 0.05]])
    )
    rig = Rig(scenario)
    rig.demands[:] = 0, -0.05
    for _ in range(100):
        rig.advance()
    assert not rig.trouble
    assert rig.data.qpos[2] == pytest.approx(-0.035, abs=2e-4)


@pytest.mark.parametrize("name", shipped_scenarios())
def test_shipped_files_fit_the_schema_by_themselves_and_can_go_to_another_process(name):
    schema.validator().assertValid(etree.parse(shipped_scenarios()[name]))
    assert pickle.loads(pickle.dumps(load_scenario(name))).inputs


def test_the_manual_has_a_file_that_moves_and_names_every_element_and_attribute(tmp_path):
    (text,) = blocks("scenarios.md", "xml")
    assert simulated(written(tmp_path, text), 1, [0.5])["P0"][-1] == pytest.approx(0.5, abs=0.01)
    page = (schema.shipped_folder().parents[1] / "docs" / "scenarios.md").read_text()
    names = {n for tag, declared in schema.elements().items() for n in (tag, *declared.attributes)}
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<SCENE>", "<SCENE/>", ":7: not well-formed"),
        ('radius="15"', 'radios="15"', ":6: <SPHERE>: unknown attribute 'radios'.*'radius'"),
        ('radius="15"', "", ":6: <SPHERE>: radius is missing"),
        ('radius="15"', 'radius="1,5"', ":6: <SPHERE>: radius is '1,5'.*point for decimals"),
        ('radius="15"', 'radius="NaN"', ":6: <SPHERE>: radius is 'NaN'"),
        ('x="400"', 'x="INF"', ":6: <POSITION>: x is 'INF'"),
        ('15" density="1"', '15" density="2700"', ":6: <SPHERE>: nothing is that dense.*g/cm3"),
        ("<FLOOR/>", "<floor/>", ":5: <floor>: this cannot be in <SCENE>, which takes FLOOR"),
        ("<NOTES/>", "<SCENE/>", ":46: <SCENE>: <TEST> has another"),
        ("<QUATERNION/>", "<POSITION/>", ":14: <POSITION>: <ARM> has another"),
        ("<QUATERNION/>", '<QUATERNION angle="9"/>', ":14: <QUATERNION>: .* no axis"),
        ("<INPUT>M7", "<INPUT>M77", ":10: <INPUT \"M77\">: no motor .* 'M7'"),
        ("<INPUT>M7", "<INPUT>M0", ":10: .* Use it once"),
        ("<INPUT>M7", "<INPUT>=A1", ":10: .* a label"),
        ('"J7"', '"J0"', ':33: <JOINT "J0">: <JOINT> on line 18'),
        ('"J7"', '"J7" follows="J1"', ":33: .* The nearest is 'J0'"),
        ('range="0"', 'range="-40"', ":33: .* lower limit is above"),
        ('type="slip"', 'type="smell"', ":38: .* one of position, speed"),
        ('type="acceleration"', 'type="position"', ":26: .* nothing to measure"),
        ("<ARM>", '<ARM robot="ur5">', ":14: <BOX>: ur5 has its own links"),
        ("<TEST>", '<TEST version="2" new="1">', ":3: <TEST>: version is '2'.* newer release"),
        ("<NOTES/>", '<CONTROLLER program="../x.py"/>', ":46: .* outside the scenario's folder"),
        ("<NOTES/>", '<CONTROLLER program="rm -r x"/>', ":46: .* a .py, .c or .m file"),
        ("<LINK/>", "<LINK/>" * 101, "over the limit of 100 links"),
        ("<NOTES/>", f"<NOTES>{'<p/>' * 5000}</NOTES>", "limit of 5000 elements"),
        ("<NOTES/>", f"<NOTES>{'<p>' * 300}{'</p>' * 300}</NOTES>", "depth"),
        ("<NOTES/>", f"<NOTES>{'x' * 2**20}</NOTES>", "limit of 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_names_the_line_and_the_element(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        load_scenario(written(tmp_path, PAPER.replace(old, new, 1)))


@pytest.mark.parametrize("use", [('z="100"', 'z="&a;"'), ("<NOTES/>", "<NOTES>&a;</NOTES>")])
@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY a "7">]', '[<!ENTITY a SYSTEM "{}">]', 'SYSTEM "{}"']
)
def test_entities_are_never_expanded(tmp_path, doctype, use):
    outside = written(tmp_path, '<!ENTITY a "7">', "outside.dtd")
    text = PAPER.replace('SYSTEM "absent.dtd"', doctype.format(outside)).replace(*use)
    with pytest.raises(InputError, match=r"(?i):\d+: .*entities are never expanded"):
        load_scenario(written(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_changes_nothing(tmp_path, encoding):
    text = PAPER.replace("<NOTES/>", "<NOTES>Größe</NOTES>")
    (tmp_path / "saved.xml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_scenario(tmp_path / "saved.xml").text == load_scenario(written(tmp_path, text)).text


def test_any_attribute_can_be_overridden(tmp_path):
    path = written(tmp_path, PAPER)
    changes = {"phlange2.1.box.density": 0.2, "simulation.seed": 3.0, "ACC1.logged": True}
    scenario = load_scenario(path, changes | {"toy.sphere.radius": "10", "M7.maxspeed": 20})
    finger = scenario.manipulator.hand.chains[1][0]
    assert (finger.shapes[0].mass, finger.joint.motor.most_speed) == pytest.approx((1e-3, 0.02))
    assert (scenario.seed, scenario.toys[0].shapes[0].size) == (3, (0.01,))
    assert load_scenario(written(tmp_path, scenario.text, "b.xml")).settings == scenario.settings
    with pytest.raises(InputError, match=r"nearest are M7\.maxforce"):
        load_scenario(path, {"M7.maxfroce": 1})
    with pytest.raises(InputError, match=r"(?s):36: .* is '-1'.*read with M7\.maxforce=-1"):
        load_scenario(path, {"M7.maxforce": -1})


def test_a_label_does_not_hide_the_element_of_that_name(tmp_path):
    settings = load_scenario(written(tmp_path, PAPER.replace("phlange2.1", "arm"))).settings
    assert (settings["arm.position.z"], settings["ARM.position.z"]) == ("50.0", "100")


def test_a_stale_patchbox_is_wired_anew(tmp_path):
    scenario = patched(written(tmp_path, PAPER.replace("<INPUT>M7", "<!-- old --><INPUT>gone")))
    again = load_scenario(written(tmp_path, scenario.text, "new.xml"))
    assert [s.label for s in again.inputs + again.outputs] == ["M0", "M7", "ACC1", "SLIP2"]
    assert again.states_units


def test_a_hand_keeps_its_size_on_an_arm_in_other_units(tmp_path):
    bare = PAPER[PAPER.index("<HAND>") : PAPER.index("</MANIPULATOR>")]
    arm, hand = written(tmp_path, slider(), "arm.xml"), written(tmp_path, bare, "hand.xml")
    both = load_scenario(written(tmp_path, joined(arm, hand).text, "both.xml"))
    old = load_scenario(written(tmp_path, PAPER)).manipulator.hand.chains[1][0]
    new = both.manipulator.hand.chains[1][0]
    assert new.parent_T_part == pytest.approx(old.parent_T_part, abs=1e-9)
    assert new.shapes[0].mass == pytest.approx(old.shapes[0].mass)
    assert new.joint.lower == pytest.approx(old.joint.lower)
    assert float(both.settings["phlange2.1.quaternion.angle"]) == pytest.approx(math.pi)
    assert [signal.label for signal in both.outputs] == ["Q", "V", "ACC1", "SLIP2"]
    with pytest.raises(InputError, match=r'<SENSOR "Q">: .*arm.xml:7 has this label too'):
        joined(arm, written(tmp_path, bare.replace("ACC1", "Q")))
    with pytest.raises(InputError, match="no <ARM>"):
        joined(hand, arm)
