ckptscope_library(findings
  SOURCES file_checks.cpp findings.cpp optimizer_checks.cpp table_checks.cpp value_checks.cpp
  PUBLIC ckptscope_analysis
  REUSE_PCH base)
