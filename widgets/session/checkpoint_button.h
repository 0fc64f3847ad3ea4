#pragma once

#include <filesystem>
#include <functional>

#include <QPushButton>

namespace ckptscope::ui {

class Session;

// A button that shows a checkpoint's name. Its menu offers the open run's saves, the runs beside
// it, recent checkpoints, and a file dialog.
class CheckpointButton : public QPushButton {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers. `placeholder` is shown while there is no path.
  CheckpointButton(const QString& name, QString placeholder, Session& session,
                   QWidget* parent = nullptr);

  void setPath(const std::filesystem::path& path);
  // Adds an item that chooses the empty path.
  void offerNone(const QString& text) { m_none = text; }

 Q_SIGNALS:
  void chosen(const std::filesystem::path& path);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void fillMenu();
  void ask(bool folder);

  Session& m_session;
  QString m_placeholder;
  QString m_none;
  std::filesystem::path m_path;
};

// Returns the parent folder's name and the file name, which are enough to tell saves apart.
QString shortPathText(const std::filesystem::path& path);

}  // namespace ckptscope::ui
