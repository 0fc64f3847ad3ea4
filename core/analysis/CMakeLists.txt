ckptscope_library(analysis
  SOURCES binned_pass.cpp code_counter.cpp distribution.cpp heat_map.cpp histogram.cpp kernels.cpp
          matrix.cpp norms.cpp scan.cpp statistics.cpp
  PUBLIC ckptscope_variables
  PRIVATE PkgConfig::Highway
  REUSE_PCH base)
