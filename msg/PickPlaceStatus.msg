# The state of pick and place, by its own sensors. The counts are of the present or the last run.

std_msgs/Header header
string stage        # idle, waiting, going in, looking, finding room, picking, placing or withdrawing
string tray         # Where the arm works.
string[] due        # The trays where it has yet to go.
string holding      # The label of the part in the gripper.
uint32 binned
uint32 moved        # Parts set down elsewhere in their tray.
uint32 missed       # Grasps that took nothing, or not as planned.
uint32 dropped      # Parts that left the gripper on the way.
string[] full_bins
string[] left       # Each part that the last visit to a tray left there, as "TRAY: LABEL" and why.
