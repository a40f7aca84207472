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
# J since the session began; over a link, in the follower's scale. The sum of both sides' work stays
# at or above zero, as does each reserve.
float64 work             # Taken in from the hand or the arm on this side.
float64 energy_sent      # To the other side.
float64 energy_received  # From it.
float64 energy_reserve   # What this side may still give out. Of a virtual world: what it stores.
# The centre of each of the virtual world's soft objects. Then, for the views, a haptic scene's four
# points (probe, lesson's start, guide, load), and last 15 that hold a hand's wrist, rotation vector,
# 24 joints and five forces. With a scene or a hand and no follower, energy_reserve is the guard's.
geometry_msgs/Point[] places
