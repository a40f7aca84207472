# What a servo tells the safety node, 50 times a second. A Permit echoes it.

string arm
uint32 servo_id     # Drawn at random each time that the servo process starts.
uint64 cycle        # The servo's most recent cycle.
uint32 latch_count  # How many times this servo has latched a stop; start-up is the first.
bool latched
bool moving         # Whether its command moves.
float64[] position  # The measured joints, in the order of joint_states.
                    # Of a feeder: x, y, z and radius of each ball that covers it.
string reason       # Why it latched.
string trouble      # What stands in the way of a reset.

# Only in a cell with several robots. hrc_cell/safety/claims/claim.py describes a claim's numbers.
float64[] command   # The commanded joints.
uint64 answered     # The cycle of the newest permit whose claim the servo has taken or passed over.
float64[] held      # The claim in which it moves; empty for none.
float64[] wanted    # The claims that it asks for, one after another, the largest first.
                    # A feeder, in any cell, gives the indices of the stations that it asks for.
float64[] parts     # For each tool point: m within which its held part lies.
