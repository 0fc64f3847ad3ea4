add_library(ckptscope_proto STATIC bundle.proto event.proto graph.proto object_graph.proto
            plan.proto recipe.proto saved_slices.proto summary.proto tensor.proto)
protobuf_generate(TARGET ckptscope_proto)
# The generated files all use the same names for their tables.
set_target_properties(ckptscope_proto PROPERTIES UNITY_BUILD OFF)
# As system headers, the generated ones are exempt from our warnings.
target_include_directories(ckptscope_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ckptscope_proto PUBLIC protobuf::libprotobuf)

# Lets clang-tidy have the headers without compiling anything.
get_target_property(generated ckptscope_proto SOURCES)
list(FILTER generated INCLUDE REGEX "\\.pb\\.h$")
add_custom_target(ckptscope_proto_headers DEPENDS ${generated})
