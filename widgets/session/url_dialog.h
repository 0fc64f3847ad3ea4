#pragma once

#include <QDialog>

#include "core/storage/storage.h"
#include "widgets/jobs/job.h"

class QLineEdit;

namespace ckptscope::ui {

class MessageBar;
class TextTable;

// Browses a bucket, a repository, a web server or an SSH host. It connects only when the user asks
// it to.
class UrlDialog : public QDialog {
  Q_OBJECT

 public:
  // `start` is shown if it is remote.
  UrlDialog(JobRunner& runner, const Address& start, QWidget* parent);

 Q_SIGNALS:
  void chosen(const std::filesystem::path& address);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  Address typed();
  void browse(const Address& address);
  void showEntries(const absl::StatusOr<std::vector<Entry>>& entries);
  void choose(const Address& address);

  QLineEdit* m_address;
  QAction* m_up;
  MessageBar* m_message;
  TextTable* m_list;
  std::vector<Entry> m_entries;
  Job m_job;
};

}  // namespace ckptscope::ui
