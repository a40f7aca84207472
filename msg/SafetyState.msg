# The state of the cell's interlock. Not a certified safety function.

string LATCHED=latched
string MONITORED_STOP=monitored_stop
string HAND_GUIDING=hand_guiding
string POWER_AND_FORCE=power_and_force
string SEPARATION=separation
string FULL_SPEED=full_speed

std_msgs/Header header
# latched          Stopped until a reset. Goals are discarded and refused.
# monitored_stop   Standing on its path; it goes on by itself when the way is clear.
# hand_guiding     An enabling switch is held. Goals are discarded and refused.
# power_and_force  A cobot goes on slowly within a person's reach.
# separation       Slowed, because somebody is near.
# full_speed
string state
float64 speed_scale       # 0 to 1: the share of its speed limit that each joint may use.
string reason             # Why the arm may not move at full speed; empty when it may.
float64 link_speed        # m/s that no point of the arm may exceed; 0 for no such limit.
string[] closed_stations  # Occupied or a feeder's, and so closed to every link and the tool.
