# A way to take a part.

geometry_msgs/Pose pose  # Of the tool point. It approaches along z, and the jaws close along y.
float64 opening          # m between the jaws on the way in; 0 for a vacuum cup.
float64 width            # m of the part between the jaws.
