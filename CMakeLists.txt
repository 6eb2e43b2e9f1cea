cmake_minimum_required(VERSION 3.20)
project(tensor_detector)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)

set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs vision_msgs)
foreach(package IN LISTS message_packages)
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# The generated msg, srv and action modules already make a Python package of this name, so
# ament_python_install_package would clash with it. The library is laid over that package.
ament_get_python_install_dir(site_packages)
set(python_package "${site_packages}/${PROJECT_NAME}")
install(DIRECTORY tensor_detector/ DESTINATION "${python_package}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
# Read by tensor_detector/interfaces.py.
install(DIRECTORY msg/ DESTINATION "${python_package}/msg_files/tensor_detector")
install(DIRECTORY tools/vision_msgs/msg/ DESTINATION "${python_package}/msg_files/vision_msgs")

file(GLOB nodes LIST_DIRECTORIES false CONFIGURE_DEPENDS scripts/* examples/*.py)
install(PROGRAMS ${nodes} DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS tools/tensor-detector DESTINATION bin)

file(GLOB shared_folders CONFIGURE_DEPENDS config demo launch)
install(DIRECTORY ${shared_folders} DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # The browser and packaging tests need tools that rosdep lacks; the Makefile runs them.
  ament_add_pytest_test(pytest test
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    ENV "PYTEST_ADDOPTS=--ignore=test/browser --ignore=test/packaging"
    TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
