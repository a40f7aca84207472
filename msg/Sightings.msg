# All that was found in one picture, with that picture's stamp.

std_msgs/Header header
Sighting[] sightings  # The topmost and least covered first.
