# One side of a teleoperation: its leader or its follower.

string IDLE=idle
string ENGAGING=engaging
string ENGAGED=engaged
string CLUTCHED=clutched

std_msgs/Header header
string state
string obstacle     # While idle: why it cannot be engaged now; empty if it can.
string reason       # Why the last session ended.
bool simulated      # True if no real arm is on this side, nor for a leader on the other.
float64 round_trip  # s, as measured between the two nodes.

# The rest is of the session that runs, or else as the last one ended.
geometry_msgs/Point position  # Of the tool point or the device, in the world.
geometry_msgs/Wrench wrench   # What the coupling or the virtual world does to it, in the world's axes.
# J since the session began. The link is passive while energy_out is at most energy_received.
float64 energy_in          # This side has put it into the link, or into the virtual world.
float64 energy_out         # This side has been given it.
float64 energy_received    # The other side's energy_in, as last heard. A virtual world's is this side's.
float64 energy_dissipated  # The passivity controller has taken it out.
geometry_msgs/Point[] places  # The centre of each of the virtual world's soft objects.
