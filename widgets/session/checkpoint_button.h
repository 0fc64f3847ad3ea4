#pragma once

#include <filesystem>
#include <functional>

#include <QPushButton>

namespace ckptscope::ui {

class Session;

// Names a checkpoint, and offers others: the open run's saves, recent ones, and any on disk.
class CheckpointButton : public QPushButton {
  Q_OBJECT

 public:
  // `name` is for tests and screen readers; `placeholder` stands while there is no path.
  CheckpointButton(const QString& name, QString placeholder, const Session& session,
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

  const Session& m_session;
  QString m_placeholder;
  QString m_none;
  std::filesystem::path m_path;
};

// The last folder and the name, which is what tells saves apart.
QString shortPathText(const std::filesystem::path& path);

}  // namespace ckptscope::ui
