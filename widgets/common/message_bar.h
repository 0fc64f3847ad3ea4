#pragma once

#include <cstdint>

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QToolButton;

namespace ckptscope::ui {

// A message inside the window. The message can be copied, and stays until it is dismissed or
// replaced.
class MessageBar : public QWidget {
  Q_OBJECT

 public:
  enum class Kind : std::uint8_t { Note, Warning, Error };

  explicit MessageBar(QWidget* parent = nullptr);

  void showMessage(Kind kind, const QString& text) { showOffer(kind, text, {}); }
  // Shows the message with a button for each action.
  void showOffer(Kind kind, const QString& text, const QList<QAction*>& actions);
  void clear();
  QString text() const;

  void setDismissible(bool dismissible);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Kind m_kind = Kind::Note;
  QLabel* m_label;
  QHBoxLayout* m_offers;
  QToolButton* m_dismiss = nullptr;
};

}  // namespace ckptscope::ui
