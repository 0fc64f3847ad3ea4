#pragma once

#include <QAbstractItemModel>

#include "core/analysis/statistics/pooled.h"
#include "widgets/session/session.h"
#include "widgets/tree/arrangement.h"
#include "widgets/tree/columns.h"

namespace ckptscope::ui {

// The open document's tree, filtered and sorted, with statistics as they arrive.
class VariableModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  explicit VariableModel(Session& session, QObject* parent = nullptr);

  // These start a job that arranges the rows. The model is reset when the job finishes.
  void setFilter(std::optional<Pattern> filter);
  void setRoleFilter(std::optional<Role> role, bool onlyTrainable);
  void setFlat(bool flat);
  void sort(int column, Qt::SortOrder order) override;

  const DocumentPtr& document() const { return m_document; }
  const Arrangement& arrangement() const { return m_arrangement; }
  static NodeId nodeAt(const QModelIndex& index) { return static_cast<NodeId>(index.internalId()); }
  // Invalid for the root, and for a node that is filtered out.
  QModelIndex indexOf(NodeId node, int column = 0) const;
  RowFacts factsOf(NodeId node) const;

  QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  bool hasChildren(const QModelIndex& parent) const override { return rowCount(parent) > 0; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 Q_SIGNALS:
  void filterFailed(const QString& message);
  // The figures of any row may have changed. For a dataChanged(), a view would visit every row.
  void statisticsChanged();

 private:
  // The worst problem found in a node or below it.
  enum class Mark : std::uint8_t { None, Warning, Error, Unreadable };

  void takeDocument();
  void arrange();
  void noteResults(const std::vector<TensorId>& tensors);
  void noteFindings();
  void poolScopes();
  void raiseMark(NodeId node, Mark mark);
  bool isChanged(NodeId node) const { return m_document->revision && m_document->isChanged[node]; }
  absl::Status errorOf(NodeId node) const;
  QString text(NodeId node, Column column) const;
  QString toolTip(NodeId node, Column column) const;
  QStringList describe(TensorId tensor) const;
  QVariant icon(NodeId node) const;

  Session& m_session;
  DocumentPtr m_document;
  Arrangement m_arrangement;
  ArrangementRequest m_request;
  int m_sortColumn = 0;
  std::vector<Mark> m_marks;
  // The statistics of each scope's weights. Empty until the scan is complete.
  ScopeStatistics m_pooled;
  Job m_job;
  Job m_poolJob;
};

}  // namespace ckptscope::ui
