/* For scara.xml: proportional control of the joints, and a grip that tightens with slip.
 * Build it with: cc -O2 scara.c -o scara -lm */
#include <math.h>

#include "hrc_link.h"

/* From each time on: the lift in m, the wrist in rad, and whether the jaws are closed. */
static const struct { double from, lift, wrist; int closed; } STAGES[] = {
    {0.0, -0.12, 0.0, 0},  /* Lower. */
    {2.0, -0.12, 0.0, 1},  /* Grip. */
    {3.0, -0.11, -0.5, 1}, /* Tilt. */
    {4.5, 0.02, -0.5, 1},  /* Raise. */
    {6.5, 0.02, -0.5, 0},  /* Release. */
};
static const char *MOTORS[] = {"M0", "M1", "M2", "M3", "M4"};
static const char *ENCODERS[] = {"P0", "P1", "P2", "P3", "P4"};

static hrc_link sim;
#define GAIN(label) (*hrc_find(&sim.parameters, label))
#define READ(label) (*hrc_find(&sim.outputs, label))
#define DEMAND(label) (*hrc_find(&sim.inputs, label))

int main(void) {
    double targets[5] = {0}, slipped = 0, grip = 0;
    int stage = 0;
    hrc_connect(&sim);
    while (hrc_receive(&sim)) {
        while (stage < 4 && STAGES[stage + 1].from <= sim.time) stage++;
        for (int joint = 1; joint < 4 && sim.time == 0; joint++)
            targets[joint] = READ(ENCODERS[joint]);
        targets[0] = STAGES[stage].lift;
        targets[4] = STAGES[stage].wrist;
        for (int joint = 0; joint < 5; joint++)
            DEMAND(MOTORS[joint]) = GAIN("position_gain") * (targets[joint] - READ(ENCODERS[joint]));
        if (STAGES[stage].closed) {
            slipped += fmax(READ("SLIP1"), READ("SLIP2")) * sim.period;
            grip = fmin(GAIN("first_grip") + GAIN("slip_gain") * slipped, GAIN("most_grip"));
        } else { /* The grip eases, and the block slides out. */
            grip = fmax(grip - GAIN("release_rate") * sim.period, 0);
        }
        /* One motor closes both jaws. */
        double closing = 2 * grip + GAIN("force_gain") * (grip - READ("FORCE1"));
        DEMAND("GRIP") = grip > 0 ? closing : -2.0;
        hrc_send(&sim, 0);
    }
    return 0;
}
