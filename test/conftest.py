import os

import pytest
from hypothesis import settings

from hrc_cell import processes

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 60)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _ordinary_scheduler():
    """A scripted operator that has not let go leaves this thread real-time, and its children."""
    yield
    processes.leave_realtime()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Workers take whole files. One takes the live ones, last, since those need the machine."""
    for item in items:
        if hasattr(item.module, "launched"):
            item.add_marker("live")
        group = "live" if item.get_closest_marker("live") else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: item.get_closest_marker("live") is not None)
