# A library, so that the tests can drive the real window.
ckptscope_folder(window .
  PUBLIC ckptscope_ui_browse ckptscope_ui_compare ckptscope_ui_history ckptscope_ui_start
         ckptscope_ui_warmstart ckptscope_formats
  REUSE_PCH ui_jobs)
set_target_properties(ckptscope_window PROPERTIES AUTOMOC ON)

add_executable(ckptscope main.cpp)
ckptscope_configure(ckptscope)
target_compile_definitions(ckptscope PRIVATE CKPTSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ckptscope PRIVATE ckptscope_window)
