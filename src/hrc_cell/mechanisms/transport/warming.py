"""Compiled code is loaded before the first heartbeat."""

import numpy as np

from hrc_cell.mechanisms import payload
from hrc_cell.mechanisms.transport import searches
from hrc_cell.mechanisms.transport.chart import Site
from hrc_cell.mechanisms.transport.pilot import Pilot
from hrc_cell.mechanisms.transport.routes import ways_from


def warm_up(site: Site) -> None:
    """Load or compile all that a mission runs, so that none of it stalls a control loop."""
    payload.warm_up()
    pilot, chart = Pilot(site.settings), site.chart(frozenset(site.stations))
    start = np.array([*site.settings.robots[0].home, 0.0])
    course, body, poses = chart.course(start[:2]), np.zeros((1, 3)), np.zeros((9, 3))
    searches.roll_out(course, np.ones((1, 5)), start, np.zeros((2, 2)))
    searches.relax(course, np.zeros((2, 2)), 1)
    searches.search_poses(chart.field, body, start, start, 0.0, ways_from(course), poses)
    searches.sweeps_free(chart.field, body, start, start, 0.0, np.zeros(6))
    searches.body_rooms(chart.field, body, poses, np.zeros(len(poses)))
    pilot.warm_up(chart.field.values)
