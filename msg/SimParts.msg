# The ground truth of loose parts and grippers. No node that moves or guards the arm reads it.

std_msgs/Header header
SimPart[] parts
bool at_rest                 # Whether every part that is not held lies still.
string[] arms                # Those with simulated fingers.
float64[] gaps               # m, between the fingers of each.
float64 greatest_grip_force  # N, of one finger on a part, so far.
uint32 strikes               # Separate contacts of a tool with a part, other than by gripping it.
uint32 held_contacts         # Separate contacts of a held part with a fixture or the floor.
