ckptscope_library(compare
  SOURCES alignment.cpp cell_differences.cpp comparison.cpp drift.cpp history.cpp
          history_summary.cpp report.cpp rollup.cpp row_comparison.cpp slot_comparison.cpp
  PUBLIC ckptscope_edit
  PRIVATE Eigen3::Eigen
  REUSE_PCH base)
