"""The `puppet_rviz` program: becomes rviz2, with the puppet's configuration."""

import os
import sys

from hrc_cell.errors import HrcError
from hrc_cell.resources import config_dir


def main() -> int:
    """Returns only if rviz2 cannot be started. ROS's arguments are passed on."""
    try:
        command = ["rviz2", "-d", str(config_dir() / "rviz" / "puppet.rviz"), *sys.argv[1:]]
        os.execvp(command[0], command)  # noqa: S606 (no shell is wanted)
    except (HrcError, OSError) as error:
        sys.stderr.write(f"rviz2 cannot be started: {error}\n")
        return 1


if __name__ == "__main__":
    sys.exit(main())
