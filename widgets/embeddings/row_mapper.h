#pragma once

#include <QTimer>

#include "core/embeddings/row_map.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

// Maps a set of rows in the background. It has PCA first, and then UMAP as it settles.
class RowMapper : public QObject {
  Q_OBJECT

 public:
  explicit RowMapper(JobRunner& runner, QObject* parent = nullptr);

  // A null set stops the work.
  void setRows(RowSetPtr set);
  void setMethod(MapMethod method);
  MapMethod method() const { return m_method; }
  // Goes back to PCA.
  void cancel();

  // The best map so far, or null.
  RowMapPtr map() const;
  const absl::Status& error() const { return m_error; }
  bool isRunning() const { return m_job.isRunning(); }
  double fraction() const { return m_job.fraction(); }

 Q_SIGNALS:
  void changed();
  void progressed();

 private:
  struct Mailbox;

  void startNext();
  void poll();

  Job m_job;
  QTimer m_poll;
  RowSetPtr m_set;
  MapMethod m_chosenMethod = MapMethod::kUmap;
  MapMethod m_method = MapMethod::kUmap;  // PCA after a cancel, until the next rows.
  RowMapPtr m_pca;
  RowMapPtr m_umap;
  RowMapPtr m_preview;
  std::shared_ptr<Mailbox> m_mailbox;
  absl::Status m_error;
};

}  // namespace ckptscope::ui
