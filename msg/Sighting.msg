# A part that the vision node has seen, with the ways to take it.

string label
float64 score
float64[4] box              # x0, y0, x1, y1 in the camera's pixels.
bool located                # Whether pose and size are known.
geometry_msgs/Pose pose     # Of the centre of the box round it: x along it, z out of its top.
geometry_msgs/Vector3 size
Grasp[] grasps              # The best first.
string reason               # Why it has no pose or no grasp.
