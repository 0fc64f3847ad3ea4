ckptscope_library(variables
  SOURCES name_search.cpp name_tree.cpp
  PUBLIC ckptscope_formats
  REUSE_PCH base)
