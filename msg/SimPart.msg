# One loose part of the simulated world.

uint32 number            # It keeps this for as long as it is in the world.
string kind              # One of the cell file's sim.part_kinds.
geometry_msgs/Pose pose  # In the world frame.
string held_by           # The arm whose gripper has it, or empty.
