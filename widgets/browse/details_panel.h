#pragma once

#include <vector>

#include <QWidget>

#include "core/model/model.h"

namespace ckptscope::ui {

// Shows what a checkpoint says about itself, such as its metadata, configuration or signatures.
class DetailsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit DetailsPanel(QWidget* parent = nullptr);

  void setModel(const Model& model);
  bool isEmpty() const { return m_sections.empty(); }

 private:
  void addTable(const DetailTable& details);

  std::vector<QWidget*> m_sections;
};

}  // namespace ckptscope::ui
