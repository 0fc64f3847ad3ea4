#pragma once

#include <QWidget>

#include "widgets/session/document.h"

class QLabel;

namespace ckptscope::ui {

class ElidedLabel;

// Shows a tensor's role in the model and, if there is a graph, the node that fetches its values.
class MeaningLine : public QWidget {
  Q_OBJECT

 public:
  explicit MeaningLine(QWidget* parent = nullptr);

  void setTensor(const TensorRef& tensor);

 private:
  QLabel* m_meaning;
  QWidget* m_fetchRow;
  ElidedLabel* m_fetch;
  QAction* m_copyJava;
  QString m_node;
  QString m_snippet;
};

}  // namespace ckptscope::ui
