ckptscope_format(PkgConfig::Highway)
# Highway includes it again for each instruction set, and its loops need the vectorizer of -O3.
set_source_files_properties(blocks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-ffp-contract=off")
