"""Haptics and the hand: is replay true to what was probed, and fast enough for 1 kHz?

Everything is simulated. Only the times depend on the machine.
"""

from _live import run_parts

if __name__ == "__main__":
    run_parts("haptics", ("render", "replay", "guidance", "hand"), __doc__)
