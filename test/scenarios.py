"""Small scenarios for the tests."""

import numpy as np

from hrc_cell.studies.scenario import load_scenario
from hrc_cell.studies.scenario.rig import Rig

SI = '<UNITS length="m" angle="rad" density="kg/m3"/>'


def slider(joint="", more="", scene="", axis="z", patchbox="", head="", shape='mass="2"'):
    """A cube of 0.1 m on a slide, with its centre 1 m up."""
    return f"""<TEST version="1">{SI}{head}
      <SCENE>{scene}</SCENE>
      <MANIPULATOR><PATCHBOX>{patchbox}</PATCHBOX>
        <ARM><LINKCHAIN><LINK label="cube">
          <POSITION z="1"/><BOX width="0.1" depth="0.1" length="0.1" {shape}/>
          <JOINT linear="true" axis="{axis}">{joint}</JOINT>
          <SENSOR label="Q" type="position"/><SENSOR label="V" type="speed"/>{more}
        </LINK></LINKCHAIN></ARM>
      </MANIPULATOR>
    </TEST>"""


def written(folder, text, name="test.xml"):
    (folder / name).write_text(text)
    return folder / name


def simulated(path, seconds, demands=None, overrides=None):
    """Each sensor's readings, with constant demands and no socket."""
    scenario = load_scenario(path, overrides)
    rig, rows = Rig(scenario), []
    if demands is not None:
        rig.demands[:] = demands
    for _ in range(round(seconds / scenario.period)):
        rig.advance()
        rows.append([*rig.read(), *(rig.data.qpos[at + 2] for at in rig.toys)])
    assert not rig.trouble
    labels = [s.label for s in scenario.manipulator.sensors()] + [t.label for t in scenario.toys]
    return dict(zip(labels, np.array(rows).T, strict=True))
