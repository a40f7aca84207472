import re
import subprocess
import sys
from pathlib import Path

import pytest

import commands_reference
import settings_reference
import topics_reference
from hrc_cell.launching.arguments import ARGUMENTS
from live import launched

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNING = (ROOT / "docs" / "running.md").read_text()


def test_the_reference_of_settings_is_the_schema():
    assert settings_reference.PAGE.read_text().endswith(settings_reference.reference())


def test_the_reference_of_commands_is_their_help():
    assert commands_reference.PAGE.read_text() == commands_reference.reference()


def test_the_reference_of_topics_explains_each_name_and_has_every_service_and_action():
    rows = topics_reference.rows().values()
    assert all(cells[-1] for cells in rows)
    for path in [*ROOT.glob("msg/srv/*.srv"), *ROOT.glob("msg/action/*.action")]:
        assert any(path.name in cells[1] for cells in rows), path


def test_every_launch_argument_is_described():
    assert [key for key in ARGUMENTS if f"`{key}`" not in RUNNING] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_example_moves_the_arm_of_a_cell_that_has_only_the_listed_topics(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", RUNNING, re.DOTALL)
    with launched(tmp_path) as live:
        live.client.reset_simulation()
        remap = ["--ros-args", "-r", f"__ns:={live.client.node.get_namespace()}"]
        said = subprocess.check_output([sys.executable, "-c", example, *remap], text=True)
        assert said == "done\n"
        assert live.joints()["shoulder_pan_joint"] == pytest.approx(0.5, abs=2e-3)
        listed = topics_reference.rows()
        ends = topics_reference.ends(live.client, ["arm"])
        for end in (end for end in ends if end.node != "recorder"):
            assert listed[end.name][1].startswith(topics_reference.type_of(end)), end
