"""Exact contact: the solver against closed forms, the soft finger, and planning where to lean.

Everything is simulated. Only the times depend on the machine.
"""

from _live import run_parts

if __name__ == "__main__":
    run_parts("contact", ("solver", "humanoid", "finger", "lean"), __doc__)
