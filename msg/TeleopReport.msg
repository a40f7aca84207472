# From an arm's controller to the teleop node, during a session.

uint32 session
bool coupled        # Whether the arm feels the other side yet.
string reason       # Why it is leaving the session, or has left it.
float64[] packet    # For the other side.
float64[] position  # These four are as in TeleopState.
float64[] wrench
float64[] energies
float64[] places    # Then a haptic scene's readout.
