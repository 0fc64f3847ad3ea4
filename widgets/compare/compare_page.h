#pragma once

#include "widgets/common/page.h"
#include "widgets/compare/compare_document.h"

class QLabel;
class QMenu;
class QPushButton;
class QSplitter;

namespace ckptscope::ui {

class BranchFilter;
class BranchView;
class CheckpointButton;
class CompareTreeModel;
class PairPanel;

// Shows two checkpoints in one tree, with the verdict above and the details on the right.
class ComparePage : public QWidget, public Page {  // NOLINT(misc-multiple-inheritance)
  Q_OBJECT

 public:
  explicit ComparePage(Session& session, QWidget* parent = nullptr);

  CompareDocument& document() const { return *m_document; }
  QAction* exportAction() const { return m_export; }
  QAction* filterAction() const;

  bool select(const std::string& path) override;
  std::string selectedPath() const override;
  void reload() override { m_document->reload(); }
  void takeFocus() override;
  std::optional<Download> pendingDownload() const override;
  void acceptDownload() override;
  void restoreLayout(const QSettings& settings) override;
  void saveLayout(QSettings& settings) const override;

 Q_SIGNALS:
  void message(ckptscope::ui::MessageBar::Kind kind, const QString& text);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QLayout* makeHeader();
  QWidget* makeTreeSide();
  void fillRenames(QMenu& menu);
  void askForRename();
  void showCompared();
  void showSelected();
  QString captionText() const;
  void exportReport();

  CompareDocument* m_document;
  Job m_exportJob;
  QAction* m_export;
  std::array<CheckpointButton*, 2> m_paths{};
  QPushButton* m_renames = nullptr;
  QLabel* m_verdict;
  QLabel* m_caption;
  MessageBar* m_caveats;
  CompareTreeModel* m_model;
  BranchView* m_tree;
  BranchFilter* m_filter;
  PairPanel* m_detail;
  QSplitter* m_splitter;
};

}  // namespace ckptscope::ui
