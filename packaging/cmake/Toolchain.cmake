# Compiler settings, and the helper that every target of ours is declared with.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
# -O3 takes longer to compile; the few loops that gain from it ask for it.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Inlining what nobody declared inline costs a batch much time, and gains the programs little.
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fno-inline-functions")
  # Nothing replaces our functions at run time, so position-independent code may call them directly.
  add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden)
  # With its usual 128 MB, it spends much of a batch collecting garbage.
  add_compile_options(--param=ggc-min-heapsize=900000)
endif()

# Most of the time of a file goes into the same library templates as that of its neighbours, so
# each folder is compiled as one. Names that are local to a file must differ within its folder.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold CKPTSCOPE_HAS_MOLD)
if(CKPTSCOPE_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# moc needs nothing from the standard library. Parsing it is slow, and Qt 6.4's fails on <concepts>.
set(CMAKE_AUTOMOC_COMPILER_PREDEFINES OFF)
list(FILTER CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES EXCLUDE REGEX "/c\\+\\+/")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # The base directory lets clones share results; the sloppiness admits precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

if(CKPTSCOPE_SANITIZERS)
  add_compile_options(-fsanitize=${CKPTSCOPE_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CKPTSCOPE_SANITIZERS})
endif()

# Gives TARGET our warnings and includes that start at the project's root.
function(ckptscope_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
    -Woverloaded-virtual -Wno-missing-field-initializers
    # GCC 12 reports overlaps that cannot happen in std::string's operator+ (GCC bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # It also takes moving an empty absl::InlinedVector for a use of uninitialised memory.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
    # In a batch, it takes every source file for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    $<$<BOOL:${CKPTSCOPE_WERROR}>:-Werror>)
endfunction()

# Compiles the sources of TARGET a folder at a time, rather than all as one.
function(ckptscope_batch_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# ckptscope_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...] [REUSE_PCH OTHER])
# declares the static library ckptscope_NAME.
function(ckptscope_library name)
  cmake_parse_arguments(ARG "" "REUSE_PCH" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(ckptscope_${name} STATIC ${ARG_SOURCES})
  ckptscope_configure(ckptscope_${name})
  target_link_libraries(ckptscope_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(ARG_REUSE_PCH)
    target_precompile_headers(ckptscope_${name} REUSE_FROM ckptscope_${ARG_REUSE_PCH})
  endif()
endfunction()

# ckptscope_folder(NAME FOLDER ...) declares a library of every source file below FOLDER, so that
# adding a file changes nothing outside its folder. It takes the options of ckptscope_library.
function(ckptscope_folder name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  ckptscope_library(${name} SOURCES ${sources} ${ARGN})
endfunction()
