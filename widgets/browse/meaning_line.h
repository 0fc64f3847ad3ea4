#pragma once

#include <QWidget>

#include "widgets/session/document.h"

class QLabel;

namespace ckptscope::ui {

class ElidedLabel;

// What a tensor is to the model and, where a graph gives it, the node to fetch.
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
