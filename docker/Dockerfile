# hrc_cell on ROS 2 Jazzy, with rviz2. The context is the repository's root; see docs/docker.md.
FROM ros:jazzy-ros-base-noble
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
ARG DEBIAN_FRONTEND=noninteractive

# ROS's packages fit each other only within one release, so the base's are upgraded along.
# Ubuntu's Python libraries are built for NumPy 1, and are left out for the venv's.
COPY package.xml /tmp/manifest/
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get upgrade -y \
    && apt-get install -y --no-install-recommends libgomp1 libusb-1.0-0 python3-dev python3-venv \
    && rosdep install -y --from-paths /tmp/manifest --rosdistro "$ROS_DISTRO" \
        --skip-keys "$(grep -o 'python3-[a-z0-9-]*' /tmp/manifest/package.xml | xargs)" \
    && rm -rf /var/lib/apt/lists/* /tmp/manifest

# The venv sees the system's packages, which rclpy needs, and has its own copy of every library of
# ours. ROS comes from apt alone: its wheels would put a second rcl and Fast DDS into one process.
ARG EXTRAS="distributed pymodbus pyrealsense2 ur-rtde"
COPY requirements/runtime.txt requirements/dev.txt /tmp/requirements/
# hadolint ignore=SC2086
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --ignore-installed \
        -r /tmp/requirements/runtime.txt -c /tmp/requirements/dev.txt $EXTRAS \
    && rm -r /tmp/requirements

# Built without the venv, like any ROS package, so that `ros2` can load the messages too.
COPY . /tmp/source
# hadolint ignore=SC1091
RUN . "/opt/ros/$ROS_DISTRO/setup.bash" \
    && colcon --log-base /dev/null build --base-paths /tmp/source --build-base /tmp/build \
        --merge-install --install-base /opt/hrc_cell --cmake-args -DCMAKE_BUILD_TYPE=Release \
    && python3 -m compileall -q /opt/hrc_cell/lib \
    && install -m 755 /tmp/source/docker/entrypoint /usr/local/bin/entrypoint \
    && ln -s entrypoint /usr/local/bin/hrc \
    && ln -s entrypoint /usr/local/bin/ros2 \
    && install -d -m 1777 /home/cell /work \
    && rm -r /tmp/source /tmp/build

# ROS's setup script opens discovery to the subnet unless this is set.
ENV ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
# Any user can run it. The compiled control laws are kept in the home folder.
ENV HOME=/home/cell NUMBA_CACHE_DIR=/home/cell/.cache/numba
USER 1000:1000
WORKDIR /work

# In place of a failure at the first start: this is where NumPy 1 and 2 would meet.
RUN entrypoint python3 -c "import hrc_cell.nodes.controller, hrc_cell.nodes.recorder, cv2, mujoco" \
    && ros2 launch hrc_cell cell.launch.py --show-args \
    && hrc launch cell --plan \
    && find "$HOME" -mindepth 1 -delete

STOPSIGNAL SIGINT
ENTRYPOINT ["entrypoint"]
CMD ["hrc", "--help"]
