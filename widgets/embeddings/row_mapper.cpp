#include "widgets/embeddings/row_mapper.h"

#include <mutex>

namespace ckptscope::ui {

struct RowMapper::Mailbox {
  RowMapPtr exchange(RowMapPtr map) {
    const std::scoped_lock lock(mutex);
    return std::exchange(latest, std::move(map));
  }

  std::mutex mutex;
  RowMapPtr latest;
};

RowMapper::RowMapper(JobRunner& runner, QObject* parent)
    : QObject(parent), m_job(runner, tr("Mapping")) {
  m_poll.setInterval(100);
  connect(&m_poll, &QTimer::timeout, this, &RowMapper::poll);
  connect(&m_job, &Job::interrupted, this, &RowMapper::cancel);
}

void RowMapper::setRows(RowSetPtr set) {
  m_set = std::move(set);
  m_method = m_chosenMethod;
  m_pca.reset();
  m_umap.reset();
  m_error = {};
  startNext();
}

void RowMapper::setMethod(MapMethod method) {
  m_method = m_chosenMethod = method;
  m_error = {};
  startNext();
}

void RowMapper::cancel() {
  m_method = MapMethod::kPca;
  if (!m_pca) m_error = absl::CancelledError(tr("The map was cancelled.").toStdString());
  startNext();
}

RowMapPtr RowMapper::map() const {
  if (m_preview) return m_preview;
  return m_method == MapMethod::kUmap && m_umap ? m_umap : m_pca;
}

void RowMapper::startNext() {
  m_job.stop();
  m_poll.stop();
  m_preview.reset();
  if (m_set && m_error.ok() && (!m_pca || (m_method == MapMethod::kUmap && !m_umap))) {
    m_mailbox = std::make_shared<Mailbox>();
    const MapOptions options{.method = m_pca ? MapMethod::kUmap : MapMethod::kPca,
                             .preview = [mailbox = m_mailbox](RowMap map) {
                               mailbox->exchange(std::make_shared<const RowMap>(std::move(map)));
                             }};
    m_job.start([set = m_set, options](const Work& work) { return MapRows(*set, options, work); },
                [this](absl::StatusOr<RowMap> made) {
                  m_error = made.status();
                  if (made.ok())
                    (m_pca ? m_umap : m_pca) = std::make_shared<const RowMap>(*std::move(made));
                  startNext();
                });
    m_poll.start();
  }
  Q_EMIT changed();
}

void RowMapper::poll() {
  if (RowMapPtr preview = m_mailbox->exchange(nullptr)) {
    m_preview = std::move(preview);
    Q_EMIT changed();
  }
  Q_EMIT progressed();
}

}  // namespace ckptscope::ui
