ckptscope_library(edit
  SOURCES computed.cpp object_graph.cpp saving.cpp table_tensors.cpp vocabulary.cpp
  PUBLIC ckptscope_analysis
  PRIVATE ckptscope_proto
  REUSE_PCH base)
