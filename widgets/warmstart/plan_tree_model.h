#pragma once

#include <cstdint>

#include <QSet>

#include "widgets/warmstart/preview.h"

namespace ckptscope::ui {

// A model of a source or the target, showing what the plan does to each variable. Check boxes and
// drops only emit requests, whose results arrive with the next preview.
class PlanTreeModel : public BranchModel {
  Q_OBJECT

 public:
  enum class Column : std::uint8_t { Name, Shape, State };
  enum class Filter : std::uint8_t { All, Loaded, Fresh, Conflicts, Matches };

  explicit PlanTreeModel(bool isTarget, QObject* parent = nullptr);

  void setPreview(PreviewPtr preview, size_t source);
  // Highlights these items and their enclosing scopes.
  void setMatches(const std::vector<size_t>& items);

  // Marks the other end of the link under the pointer. The view must then repaint.
  void setLit(QSet<NodeId> nodes);
  const QSet<NodeId>& lit() const { return m_lit; }
  bool isTarget() const { return m_isTarget; }
  // Null if there is nothing to show.
  const Outline* outline() const { return m_tree != nullptr ? m_tree->outline.get() : nullptr; }

  void setFilter(Filter filter);
  bool isFiltered() const override { return m_filter != Filter::All; }
  bool passes(NodeId node) const override;

  QVariant data(const QModelIndex& index, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

  QStringList mimeTypes() const override;
  QMimeData* mimeData(const QModelIndexList& indexes) const override;
  bool dropMimeData(const QMimeData* data, Qt::DropAction action, int row, int column,
                    const QModelIndex& parent) override;

 Q_SIGNALS:
  void tickRequested(const std::string& path, bool isTicked);
  void linkRequested(const std::string& sourcePath, const std::string& targetPath);

 private:
  QString textOf(NodeId node, Column column) const;
  QString stateOf(NodeId node) const;
  QString stateOfTarget(size_t item) const;
  QString toolTipFor(NodeId node) const;
  QVariant iconOf(NodeId node) const;
  QVariant checkStateOf(NodeId node) const;

  bool m_isTarget;
  Filter m_filter = Filter::All;
  PreviewPtr m_preview;
  const Preview::Tree* m_tree = nullptr;  // Points into m_preview.
  enum class Match : std::uint8_t { None, Below, Itself };
  std::vector<Match> m_matches;
  QSet<NodeId> m_lit;
};

}  // namespace ckptscope::ui
