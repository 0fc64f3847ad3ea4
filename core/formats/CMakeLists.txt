# A format is a folder with its own CMakeLists.txt, and a row in formats.cpp.
ckptscope_library(formats SOURCES formats.cpp PUBLIC ckptscope_warmstart REUSE_PCH base)

# Declares the current folder as a format. The arguments are the libraries that it needs.
function(ckptscope_format)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  ckptscope_folder(format_${name} . PUBLIC ckptscope_warmstart PRIVATE ${ARGN} REUSE_PCH base)
  target_link_libraries(ckptscope_formats PUBLIC ckptscope_format_${name})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
