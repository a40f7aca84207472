"""Studies without a robot: how fast are a scenario, the puppet and a sweep?"""

import argparse
import importlib
import json
import os

from _live import machine, note, show
from hrc_cell.processes import SINGLE_THREADED

PARTS = ("scenario", "puppet", "sweep")


def main() -> None:
    """Run, and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    options, result = parser.parse_args(), {}
    os.environ.update(SINGLE_THREADED)
    for part in options.only:
        note(part)
        result |= importlib.import_module(f"_studies_{part}").measure()
    result["machine"] = machine()
    print(json.dumps(result)) if options.json else show(result)


if __name__ == "__main__":
    main()
