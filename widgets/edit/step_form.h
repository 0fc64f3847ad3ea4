#pragma once

#include <QWidget>

#include "core/edit/step.h"

class QFormLayout;
class QLineEdit;

namespace ckptscope::ui {

// How the window words one kind of step, and which of its fields it asks for. A field with no
// label is not asked for.
struct StepSpec {
  QString title;
  QString explanation;
  QString subject;
  QString value;
  QStringList choices;  // For the value.
  QString fill;
  QStringList files;
  QString fileFilter;
  bool hasCells = false;
  bool hasAxis = false;
  bool hasInterleaving = false;
  bool hasWeights = false;
};

// The fields of a step.
class StepForm : public QWidget {
  Q_OBJECT

 public:
  explicit StepForm(Step step, QWidget* parent = nullptr);

  static StepSpec specOf(Step::Action action);

  absl::StatusOr<Step> step() const;
  // Whether all that has no default has been given.
  bool isComplete() const;
  void setValue(const QString& value);

 Q_SIGNALS:
  void changed();

 private:
  void addSubject(const QString& label);
  // `choices` may be empty. `store` is given each new text.
  QLineEdit* addText(const QString& label, const QString& text, const QStringList& choices,
                     std::function<void(const QString&)> store);
  void addNumber(const QString& label, const QString& toolTip, int least, int value,
                 std::function<void(int)> store);
  void addFile(const QString& label, size_t number);

  Step m_step;
  StepSpec m_spec;
  QString m_weights;
  QFormLayout* m_layout;
  QLineEdit* m_value = nullptr;
};

}  // namespace ckptscope::ui
