"""Films and stills of coloured solids, drawn by the simulated camera's rays: no display, no OpenGL.

    arm = capsule((0, 0, 0), (0.4, 0, 0), 0.03, BLUE)  # Made once, and moved for each frame.
    frames = [
        Frame([arm.moved(poses[k]), sphere(places[k], 0.05, ORANGE)], f"t = {times[k]:.2f} s")
        for k in frame_rows(times)
    ]
    write_film(Path("run.mp4"), frames)  # or .gif
    write_still(Path("end.png"), frames[-1], camera=Camera(azimuth=-1.57, elevation=0.1))

Lengths are in metres and z is up. Solids are opaque. The camera stands still, and by default
takes in all that any frame holds. The floor is at z = 0 unless `floor` gives another height or
None, and it hides what is below it. `check_film` refuses a bad name or length before any work.
"""

# These are for the project itself. There is no `__all__`, so none is promised to users.
from hrc_cell.recording.film.solids import BLUE as BLUE
from hrc_cell.recording.film.solids import DARK as DARK
from hrc_cell.recording.film.solids import GREEN as GREEN
from hrc_cell.recording.film.solids import GREY as GREY
from hrc_cell.recording.film.solids import ORANGE as ORANGE
from hrc_cell.recording.film.solids import RED as RED
from hrc_cell.recording.film.solids import Solid as Solid
from hrc_cell.recording.film.solids import box as box
from hrc_cell.recording.film.solids import capsule as capsule
from hrc_cell.recording.film.solids import cylinder as cylinder
from hrc_cell.recording.film.solids import hull as hull
from hrc_cell.recording.film.solids import joined as joined
from hrc_cell.recording.film.solids import line as line
from hrc_cell.recording.film.solids import mesh as mesh
from hrc_cell.recording.film.solids import of_shapes as of_shapes
from hrc_cell.recording.film.solids import sphere as sphere
from hrc_cell.recording.film.stage import Camera as Camera
from hrc_cell.recording.film.stage import Frame as Frame
from hrc_cell.recording.film.writing import FPS as FPS
from hrc_cell.recording.film.writing import MAX_FRAMES as MAX_FRAMES
from hrc_cell.recording.film.writing import check_film as check_film
from hrc_cell.recording.film.writing import frame_rows as frame_rows
from hrc_cell.recording.film.writing import render as render
from hrc_cell.recording.film.writing import write_film as write_film
from hrc_cell.recording.film.writing import write_still as write_still
