# The program finds the samples relative to itself, in the build tree as when installed.
file(GLOB_RECURSE samples CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} samples/*)
list(FILTER samples INCLUDE REGEX "^samples/[^/]+/")
foreach(file IN LISTS samples)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/ckptscope/${file} COPYONLY)
endforeach()
