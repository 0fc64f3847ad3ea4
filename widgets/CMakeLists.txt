# Each folder is one library, and includes only those listed before it. No page includes another.
# tests/structure/check_includes.py reads the order from this file.
set(CMAKE_AUTOMOC ON)

ckptscope_folder(ui_jobs jobs PUBLIC ckptscope_embeddings ckptscope_report ckptscope_summaries
                 ckptscope_warmstart Qt6::Widgets Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(ckptscope_ui_jobs PUBLIC QT_NO_KEYWORDS QT_NO_CAST_FROM_ASCII)
target_precompile_headers(ckptscope_ui_jobs PRIVATE
  <algorithm> <cmath> <filesystem> <functional> <memory> <optional> <span> <stop_token> <vector>
  <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
  <QAction> <QApplication> <QBoxLayout> <QComboBox> <QKeyEvent> <QLabel> <QPainter> <QSettings>
  <QThreadPool> <QTimer> <QToolButton> <QTreeView>)

macro(widgets_folder name)
  ckptscope_folder(ui_${name} ${name} PUBLIC ${ARGN} REUSE_PCH ui_jobs)
endmacro()

macro(page_folder name)
  widgets_folder(${name} ckptscope_ui_edit ckptscope_ui_grid ckptscope_ui_tree
                 ckptscope_ui_embeddings)
endmacro()

widgets_folder(common ckptscope_ui_jobs)
widgets_folder(plots ckptscope_ui_common)
widgets_folder(grid ckptscope_ui_plots)
widgets_folder(session ckptscope_ui_common)
widgets_folder(tree ckptscope_ui_session ckptscope_ui_plots)
widgets_folder(views ckptscope_ui_session ckptscope_ui_plots)
widgets_folder(embeddings ckptscope_ui_views)
widgets_folder(edit ckptscope_ui_session ckptscope_ui_plots)
page_folder(browse)
page_folder(compare)
page_folder(history)
page_folder(warmstart)
page_folder(start)

# QCustomPlot's header must not reach the other plots.
set_source_files_properties(plots/plot.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(ckptscope_ui_common icons PREFIX /
                 BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})
