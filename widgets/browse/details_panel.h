#pragma once

#include <vector>

#include <QWidget>

#include "core/model/model.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

// Shows what a checkpoint says about itself, such as its metadata, configuration or signatures.
class DetailsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit DetailsPanel(QWidget* parent = nullptr);

  void setModel(const Model& model);
  // Names the tables. Empty if there are none.
  QString title() const { return m_titles.join(u", "_s); }

 private:
  void addTable(const DetailTable& details);

  std::vector<QWidget*> m_sections;
  QStringList m_titles;
};

}  // namespace ckptscope::ui
