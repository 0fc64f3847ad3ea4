#pragma once

#include <cstdint>

#include <QWidget>

class QLabel;
class QToolButton;

namespace ckptscope::ui {

// A message inside the window. It can be copied, and stays until it is dismissed or replaced.
class MessageBar : public QWidget {
  Q_OBJECT

 public:
  enum class Kind : std::uint8_t { Note, Warning, Error };

  explicit MessageBar(QWidget* parent = nullptr);

  void showMessage(Kind kind, const QString& text);
  void clear();
  QString text() const;

  void setDismissible(bool dismissible);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Kind m_kind = Kind::Note;
  QLabel* m_label;
  QToolButton* m_dismiss = nullptr;
};

}  // namespace ckptscope::ui
