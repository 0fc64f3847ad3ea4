# No Qt here. Each folder is one library and uses only those listed before it.
add_subdirectory(base)
add_subdirectory(tensor)
add_subdirectory(formats)
add_subdirectory(variables)
add_subdirectory(analysis)
add_subdirectory(findings)
add_subdirectory(export)
