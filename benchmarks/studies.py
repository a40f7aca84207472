"""Studies without a robot: how fast are a scenario, the puppet and a sweep?"""

from _live import run_parts

if __name__ == "__main__":
    run_parts("studies", ("scenario", "puppet", "sweep"), __doc__)
