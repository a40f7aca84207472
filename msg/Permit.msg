# The lease that lets one servo move. It runs out a set time after the cycle that it echoes,
# on the servo's own clock, so silence means stop. Only the safety node may publish it.

uint32 issuer              # Drawn at random when the safety node starts. A change latches a stop.
uint32 servo_id
uint64 cycle
uint32 acknowledged_latch  # The latch_count that the last reset cleared; 0 for none.
bool latch                 # Stop, discard the goal and wait for a reset.
float64 speed_scale        # As in SafetyState. At 0 the arm pauses on its path and keeps its goal.
float64 link_speed         # As in SafetyState.
uint32 closed_stations     # A bit for each closed station, in the order of the cell file.
                           # To a feeder, all are closed that it has not been granted.
bool hand_guiding          # Only hand guiding may move the arm; other goals are discarded.
string reason
float64[] claim            # With several robots: the one that is granted, of those that were wanted.
bool simulated  # Whether the issuer takes the arm for a simulated one. A real arm refuses such a permit.
