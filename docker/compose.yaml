# The simulator, and a cell with a real arm. See docs/docker.md.
name: hrc_cell

x-cell: &cell
  image: hrc_cell:jazzy
  pull_policy: never
  build:
    context: ..
    dockerfile: docker/Dockerfile
  user: ${HRC_USER:-1000:1000}
  init: true
  restart: "no"
  stop_grace_period: 1m # The arm brakes, and then the nodes end one by one.
  cap_drop: [ALL]
  ulimits:
    rtprio: 50
    memlock: -1
  environment:
    # Not the shell's own variable, which sourcing a ROS 2 sets to SUBNET.
    ROS_AUTOMATIC_DISCOVERY_RANGE: ${HRC_DISCOVERY:-LOCALHOST}
    ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    DISPLAY: ${DISPLAY:-}
    HRC_ARGS: ${HRC_ARGS:-}
    HRC_CELL: ${HRC_CELL:-}

services:
  # In a network of its own, so that no ROS node outside takes it for a real cell.
  sim:
    <<: *cell
    command:
      - bash
      - -fc
      - exec hrc launch cell driver:=sim view:=true view_address:=0.0.0.0
        $${HRC_CELL:+"cell:=$$HRC_CELL"} $$HRC_ARGS
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - &folder ${PWD:?set it to the folder for cell files and runs}:/work
      - &home home:/home/cell
      - &x11 /tmp/.X11-unix:/tmp/.X11-unix:ro

  lab:
    <<: *cell
    profiles: [lab]
    command:
      - bash
      - -fc
      - exec hrc launch cell "cell:=$${HRC_CELL:?set it to your cell file}" $$HRC_ARGS
    network_mode: host # Robots call back to this machine's address, and DDS needs its loopback.
    ipc: host # Or rviz2 and the host's nodes would look for each other in two shared memories.
    group_add: [plugdev, video]
    device_cgroup_rules:
      - c 81:* rw # Cameras
      - c 189:* rw # USB
    volumes:
      - *folder
      - *home
      - *x11
      - /dev:/dev # So that a camera can be plugged in again. The rules say what may be opened.

volumes:
  home:
