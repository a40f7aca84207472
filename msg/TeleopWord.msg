# What one teleop node tells the other, 100 times a second. Any may be late, lost or repeated.

uint32 sender     # Drawn when the node starts.
uint64 sequence   # Counts from 1. A word that is no newer than the last is dropped.
float64 sent      # s, on the sender's own clock.
float64 echo      # The last `sent` of the other end, plus the time since it came; 0 for none.
uint32 agreement  # A checksum of the settings that both sides must share.
bool simulated    # Whether the sender's cell is simulated.
uint32 session    # Of the follower: the one it offers or runs. Of the leader: the last it took.
bool engaged
string obstacle   # Of the follower: why it cannot begin.
string reason     # Why the last session ended.
float64[] packet  # Of the passive channel; empty if there is no new one.
