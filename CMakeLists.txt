cmake_minimum_required(VERSION 3.25)
project(ckptscope VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Browser and editor for machine-learning checkpoints")

option(CKPTSCOPE_GUI "Build the desktop program; without it Qt is not needed" ON)
option(CKPTSCOPE_TESTS "Build the tests" ON)
option(CKPTSCOPE_PYTHON "Build the Python package; the tests always do" OFF)
option(CKPTSCOPE_PORTABLE "Use only POSIX, as on a system other than Linux" OFF)
option(CKPTSCOPE_WERROR "Treat compiler warnings as errors" OFF)
set(CKPTSCOPE_SANITIZERS "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(packaging/cmake/Toolchain.cmake)
include(packaging/cmake/Dependencies.cmake)

# The tests need the Python for which the system's packages install NumPy.
if(CKPTSCOPE_TESTS AND NOT DEFINED Python3_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python3_EXECUTABLE /usr/bin/python3)
endif()

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(app/cli)
# Python cannot load a module that is built with a sanitizer.
if(CKPTSCOPE_PYTHON OR (CKPTSCOPE_TESTS AND NOT CKPTSCOPE_SANITIZERS))
  add_subdirectory(app/python)
endif()
if(CKPTSCOPE_GUI)
  block()
    # The window's time goes into Qt and the core, so its own code gets the quicker optimiser.
    string(REPLACE "-O2" "-Os" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
    add_subdirectory(resources)
    add_subdirectory(widgets)
    add_subdirectory(app/gui)
  endblock()
endif()
if(CKPTSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(packaging/cmake/Packaging.cmake)
