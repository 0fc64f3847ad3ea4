ckptscope_library(export
  SOURCES array_stream.cpp csv.cpp export.cpp numpy.cpp safetensors.cpp
  PUBLIC ckptscope_analysis
  PRIVATE PkgConfig::Zip
  REUSE_PCH base)
