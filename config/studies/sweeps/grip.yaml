# How hard must the SCARA's controller answer slip, for lighter and heavier blocks?
version: 1
scenario: scara
fixed: {simulation.duration: 6.4}  # s: until just before the release

vary:
  controller.slip_gain: {start: 100, stop: 3200, count: 6, log: true}  # N for each metre of slip
  block.box.density: [1.2, 2.7, 4.5]  # g/cm3, as in the scenario's file

plot: [block.z.max, SLIP1.total, FORCE1.max]
