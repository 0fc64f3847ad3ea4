# A library, so that the tests can run the commands without starting a process.
ckptscope_folder(cli .
  PUBLIC ckptscope_embeddings ckptscope_report ckptscope_summaries ckptscope_formats
  PRIVATE CLI11::CLI11
  REUSE_PCH base)
# It holds CLI11, which is slow to optimise and runs once. Not -O0: the linker would then use this
# file's unoptimised std::string for the whole program.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS CKPTSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(ckpt main.cpp)
ckptscope_configure(ckpt)
target_link_libraries(ckpt PRIVATE ckptscope_cli)
