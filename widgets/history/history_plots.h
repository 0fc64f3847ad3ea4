#pragma once

#include <map>

#include <QWidget>

#include "widgets/history/run_follower.h"

class QLabel;
class QStackedWidget;

namespace ckptscope::ui {

class CellPlot;
class LinePlot;
class RidgePlot;

// Plots a variable's distribution or a scope's layers across saves, with the norm and the update
// size below.
class HistoryPlots : public QWidget {
  Q_OBJECT

 public:
  explicit HistoryPlots(JobRunner& runner, QWidget* parent = nullptr);

  // `node` belongs to the tree of `run`. Either run may be null.
  void setSubject(const RunHistoryPtr& run, const RunHistoryPtr& overlay, NodeId node);

 Q_SIGNALS:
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

  Job m_job;
  QLabel* m_title;
  QLabel* m_hint;
  QStackedWidget* m_upper;
  CellPlot* m_map;
  RidgePlot* m_ridges;
  LinePlot* m_norm;
  LinePlot* m_update;
  QWidget* m_content;
  QLabel* m_absent;
  // These describe the current plots.
  std::vector<std::filesystem::path> m_saves;
  std::vector<std::string> m_layers;
  std::pair<std::shared_ptr<const Branches>, NodeId> m_subject;
  MapColumns m_columns;
};

}  // namespace ckptscope::ui
