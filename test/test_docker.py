"""docker/ fits the tree. No engine is needed, and nothing is built."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from hrc_cell import processes
from hrc_cell.launching.arguments import ARGUMENTS, parse_arguments
from hrc_cell.launching.plan import plan
from hrc_setup import ROOT, interfaces

DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]
RULES = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
CONTEXT = [Path(rule[1:]) for rule in RULES if rule[0] == "!"]


def in_context(path):
    return any(Path(path).is_relative_to(kept) for kept in CONTEXT)


def launched_by(service, folder, **variables):
    """Runs the service's command with an `hrc` that only prints its arguments."""
    (hrc := folder / "hrc").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    hrc.chmod(0o755)
    command = [word.replace("$$", "$") for word in SERVICES[service]["command"]]
    variables = {"PATH": f"{folder}:/usr/bin:/bin", "HRC_CELL": "", "HRC_ARGS": ""} | variables
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def test_the_context_has_what_the_build_reads_and_no_ros_wheel():
    assert RULES[0] == "*"
    assert [path for path in CONTEXT if not (ROOT / path).exists()] == []
    copied = [p for line in re.findall(r"(?m)^COPY (.*) \S+$", DOCKERFILE) for p in line.split()]
    (package,) = interfaces.packages("")
    needed = {*copied, *package.inputs, *interfaces.SHARED_FOLDERS, "src", "docker/entrypoint"}
    assert [path for path in needed - {"."} if not in_context(path)] == []
    for path in filter(in_context, (p.relative_to(ROOT) for p in ROOT.glob("requirements/*"))):
        assert not re.search(r"(?m)^ros-", (ROOT / path).read_text()), path


def test_the_image_has_every_extra_and_imports_modules_that_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    names = {Requirement(need).name for needs in extras.values() for need in needs}
    assert set(re.search(r'ARG EXTRAS="(.*)"', DOCKERFILE)[1].split()) == names
    for module in re.findall(r"hrc_cell\.nodes\.\w+", DOCKERFILE):
        assert (ROOT / "src" / f"{module.replace('.', '/')}.py").exists()


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_a_service_stays_on_this_machine_and_may_run_in_real_time(service):
    assert service["environment"]["ROS_AUTOMATIC_DISCOVERY_RANGE"].endswith(":-LOCALHOST}")
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    assert service["ulimits"]["rtprio"] >= processes.SIMULATOR_PRIORITY > processes.SERVO_PRIORITY
    assert (service["restart"], service.get("privileged")) == ("no", None)


def test_the_simulator_is_a_launch_that_drives_no_real_arm(tmp_path):
    words = launched_by("sim", tmp_path, HRC_CELL="stations", HRC_ARGS="robot:=ur5").stdout.split()
    arguments = parse_arguments(words[2:])
    nodes = plan(words[1], arguments | {"view": "false"})  # Its port may be taken here.
    assert {(n.parameters["driver"], n.parameters["robot"]) for n in nodes} == {("sim", "ur5")}
    assert arguments["cell"] == "stations"
    assert SERVICES["sim"]["ports"][0].endswith(f":{ARGUMENTS['view_port'].default}")


def test_the_lab_starts_only_when_asked_and_has_no_cell_or_address_of_its_own(tmp_path):
    assert SERVICES["lab"]["profiles"]
    refused = launched_by("lab", tmp_path)
    assert (refused.stdout, "set it to your cell file" in refused.stderr) == ("", True)
    words = launched_by("lab", tmp_path, HRC_CELL="my cell.yaml").stdout.splitlines()
    assert words == ["launch", "cell", "cell:=my cell.yaml"]
