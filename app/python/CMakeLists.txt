# Leaves an importable package in the build's folder "python".
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/ckptscope)
Python3_add_library(ckptscope_python MODULE WITH_SOABI extension.cpp)
ckptscope_configure(ckptscope_python)
target_link_libraries(ckptscope_python PRIVATE ckptscope_cli pybind11::headers)
target_compile_definitions(ckptscope_python PRIVATE CKPTSCOPE_VERSION="${PROJECT_VERSION}")
# TensorFlow and PyTorch bring their own protobuf and Abseil, which must not meet ours.
target_link_options(ckptscope_python PRIVATE LINKER:--exclude-libs,ALL)
# A conda Python has its own OpenSSL. A RUNPATH would hide half of it from us, and the halves must match.
target_link_options(ckptscope_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(ckptscope_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
install(TARGETS ckptscope_python DESTINATION ckptscope COMPONENT python EXCLUDE_FROM_ALL)

file(GLOB modules CONFIGURE_DEPENDS ckptscope/*.py ckptscope/*.pyi ckptscope/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  configure_file(${module} ${package}/${name} COPYONLY)
endforeach()
