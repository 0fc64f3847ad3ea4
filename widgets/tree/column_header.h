#pragma once

#include <vector>

#include <QHeaderView>

class QSettings;

namespace ckptscope::ui {

// The tree's header. Its menu chooses the columns, and the name column takes the remaining space.
class ColumnHeader : public QHeaderView {
  Q_OBJECT

 public:
  explicit ColumnHeader(QWidget* parent = nullptr);

  // Call this after the model is set. Columns that are not in `settings` get their defaults.
  void restoreLayout(const QSettings& settings);
  void saveLayout(QSettings& settings) const;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitName();

  std::vector<int> m_widths;  // Stored here, since a hidden section loses its width.
};

}  // namespace ckptscope::ui
