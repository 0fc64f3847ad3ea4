#pragma once

#include <vector>

#include <QHeaderView>

class QSettings;

namespace ckptscope::ui {

// The tree's header: a menu chooses the columns, and the name takes the room that is left.
class ColumnHeader : public QHeaderView {
  Q_OBJECT

 public:
  explicit ColumnHeader(QWidget* parent = nullptr);

  // Needs the model. Columns that `settings` does not mention get their defaults.
  void restoreLayout(const QSettings& settings);
  void saveLayout(QSettings& settings) const;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitName();

  std::vector<int> m_widths;  // A hidden section forgets its own.
};

}  // namespace ckptscope::ui
