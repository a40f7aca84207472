cmake_minimum_required(VERSION 3.20)
project(hrc_cell)

# Each is an executable for `ros2 run` that calls hrc_cell.nodes.NAME.main().
set(NODES cable cable_sim camera controller host markers pick_place plc puppet puppet_rviz recorder
  replay ros2_control_bridge ros2_control_stand_in rviz safety show show_rviz sim teleop
  teleop_operator transport_group transport_sim view vision wire_loop)

option(HRC_INSTALL_SOURCES "Install src/, launch/ and config/ beside what is generated" ON)

find_package(ament_cmake REQUIRED)
include(tools/cmake/interfaces.cmake)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg)
file(GLOB others CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/msg"
  msg/srv/*.srv msg/action/*.action)
list(TRANSFORM messages PREPEND "${PROJECT_SOURCE_DIR}:")
list(TRANSFORM others PREPEND "${PROJECT_SOURCE_DIR}/msg:")
generate_interfaces(${messages} ${others})

function(install_executable name module)
  set(script "${PROJECT_BINARY_DIR}/executables/${name}")
  configure_file(tools/cmake/executable.py.in "${script}" @ONLY)
  install(PROGRAMS "${script}" DESTINATION lib/${PROJECT_NAME})
endfunction()

install_executable(hrc hrc_cell.cli.main)
foreach(node ${NODES})
  install_executable(${node} hrc_cell.nodes.${node})
endforeach()

if(HRC_INSTALL_SOURCES)
  # This comes after the generated package, whose empty __init__.py it replaces.
  install(DIRECTORY src/${PROJECT_NAME} DESTINATION "${PYTHON_INSTALL_DIR}"
    PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
  install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
    PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
endif()

ament_package()
