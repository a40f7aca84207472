# From the teleop node to an arm's controller. A pause in these stops the arm.

std_msgs/Header header
uint32 session    # A new one begins the mode, and 0 ends it.
bool fading       # Let the force fade, and then end.
bool clutch
float64[] packet  # The other side's, if it is new. It ends with a glove's values and a scene's dials.
