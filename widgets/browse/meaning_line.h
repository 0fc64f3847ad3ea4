#pragma once

#include <QWidget>

#include "widgets/session/document.h"

class QLabel;
class QPushButton;

namespace ckptscope::ui {

class ElidedLabel;

// Shows a tensor's role in the model and, if there is a graph, the node that fetches its values.
class MeaningLine : public QWidget {
  Q_OBJECT

 public:
  explicit MeaningLine(QWidget* parent = nullptr);

  void setTensor(const TensorRef& tensor);

 Q_SIGNALS:
  void tieCorrected();

 private:
  QLabel* m_meaning;
  QPushButton* m_chooseWeight;
  QWidget* m_fetchRow;
  ElidedLabel* m_fetch;
  QAction* m_copyJava;
  std::weak_ptr<const Model> m_model;
  VariableId m_variable{};
  QString m_node;
  QString m_snippet;
};

}  // namespace ckptscope::ui
