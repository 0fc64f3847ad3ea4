ckptscope_library(formats
  SOURCES bundle.cpp bundle_encodings.cpp bundle_index.cpp bundle_shards.cpp bundle_writer.cpp
          graph.cpp graph_variables.cpp json_file.cpp labels.cpp locate.cpp message_file.cpp npy.cpp
          restore_wiring.cpp save.cpp state_file.cpp table.cpp v1.cpp v1_values.cpp wire_shapes.cpp
  PUBLIC ckptscope_tensor
  PRIVATE ckptscope_proto leveldb::leveldb Snappy::snappy
  REUSE_PCH base)
