#pragma once

#include <array>
#include <map>

#include <QWidget>

#include "widgets/history/run_follower.h"

class QComboBox;
class QLabel;
class QStackedWidget;
class QTabWidget;
class QToolButton;

namespace ckptscope::ui {

class CellPlot;
class LinePlot;
class RidgePlot;
class RowTrailsPanel;
class RunMapPanel;
class Session;

// Plots a variable's distribution or a scope's layers across saves. Below are the norm, the size of
// the update, and a scalar from the run's event files.
class HistoryPlots : public QWidget {
  Q_OBJECT

 public:
  explicit HistoryPlots(Session& session, QWidget* parent = nullptr);

  // `node` belongs to the tree of `run`. Either run may be null.
  void setSubject(const RunHistoryPtr& run, const RunHistoryPtr& overlay, NodeId node);

 Q_SIGNALS:
  void pathChosen(const std::string& path);
  void saveChosen(const std::filesystem::path& save);
  void savesChosen(const std::filesystem::path& before, const std::filesystem::path& after,
                   const std::string& path);

 private:
  struct PlotContents;
  // The heat map's column for each save, cached until the subject changes.
  using MapColumns =
      std::map<SnapshotPtr, std::shared_ptr<const std::vector<std::optional<double>>>>;

  static PlotContents contentsOf(const RunHistoryPtr& run, const RunHistoryPtr& overlay, NodeId top,
                                 const MapColumns& known);
  void showContents(PlotContents contents);
  void showHint();
  void showTrails(const RunHistoryPtr& run, const Trace& trace);
  void listScalars();
  void showScalar();

  Job m_job;
  QLabel* m_title;
  QToolButton* m_whole;
  QComboBox* m_tags;
  QLabel* m_hint;
  QStackedWidget* m_upper;
  QTabWidget* m_scopeTabs;
  RunMapPanel* m_layerMap;
  CellPlot* m_map;
  QTabWidget* m_variableTabs;
  RidgePlot* m_ridges;
  RowTrailsPanel* m_trails;
  LinePlot* m_norm;
  LinePlot* m_update;
  LinePlot* m_scalar;
  QWidget* m_content;
  QLabel* m_absent;
  // These describe the current plots.
  std::array<RunHistoryPtr, 2> m_runs;
  std::vector<std::filesystem::path> m_saves;
  std::vector<std::string> m_layers;
  std::pair<std::shared_ptr<const Branches>, NodeId> m_subject;
  MapColumns m_columns;
};

}  // namespace ckptscope::ui
