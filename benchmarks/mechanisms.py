"""The robots that feed the cell: does the platform settle, and do the mobile robots arrive?

Everything is simulated. Only the times depend on the machine.
"""

from _live import run_parts

if __name__ == "__main__":
    run_parts("mechanisms", ("cable", "placing", "transport"), __doc__)
