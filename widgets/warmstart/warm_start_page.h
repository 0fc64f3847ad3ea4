#pragma once

#include <QSplitter>

#include "widgets/common/page.h"
#include "widgets/warmstart/plan_commands.h"

class QPushButton;
class QTabWidget;

namespace ckptscope::ui {

class ElidedLabel;
class NoticeList;
class PastePanel;
class PlanSummary;
class RulesPanel;
class SidePane;

// Shows the source and the target side by side, joined by bands, with notices below and the plan on
// the right.
class WarmStartPage : public QSplitter, public Page {  // NOLINT(misc-multiple-inheritance)
  Q_OBJECT

 public:
  explicit WarmStartPage(Session& session, QWidget* parent = nullptr);

  PlanDocument& document() const { return *m_document; }
  PlanCommands& commands() const { return *m_commands; }
  // The actions for the Edit menu.
  QList<QAction*> editActions() const;
  QAction* exportAction() const { return m_export; }

  bool select(const std::string& path) override;
  std::string selectedPath() const override;
  void reload() override { m_document->reload(); }
  void takeFocus() override;
  void restoreLayout(const QSettings& settings) override;
  void saveLayout(QSettings& settings) const override;

 Q_SIGNALS:
  void message(ckptscope::ui::MessageBar::Kind kind, const QString& text);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* makeTreesAndNotices();
  QWidget* makePlanSide();
  void createActions();
  void connectTrees();

  void showPreview();
  void showPlanName();
  void showMatches(const std::vector<size_t>& items);
  void showOrigin();
  void showTargetMenu(QPoint position);
  void applyRemedy(const Remedy& remedy, std::optional<size_t> item);
  void askForRename();
  void link(const std::string& from, const std::string& to,
            const std::optional<std::string>& unlinked);
  void autoMatch();

  PlanDocument* m_document;
  PlanCommands* m_commands;
  PlanSummary* m_summary;
  SidePane* m_source;
  SidePane* m_target;
  NoticeList* m_notices;
  QPushButton* m_autoMatch;
  QSplitter* m_trees;
  QSplitter* m_rows;
  ElidedLabel* m_planName;
  QTabWidget* m_tabs;
  RulesPanel* m_rules;
  PastePanel* m_paste;
  QAction* m_export = nullptr;
  QList<QAction*> m_editActions;
  std::string m_shownOrigin;
};

}  // namespace ckptscope::ui
