#pragma once

#include <QWidget>

#include "core/edit/step.h"

class QFormLayout;
class QLineEdit;

namespace ckptscope::ui {

// The texts for one kind of step, and which fields its form has. A field with an empty label is
// left out.
struct StepSpec {
  QString title;
  QString explanation;
  QString subject;
  QString value;
  QStringList choices;  // Suggestions for the value.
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
  // Whether every required field has been filled in.
  bool isComplete() const;
  void setValue(const QString& value);

 Q_SIGNALS:
  void changed();

 private:
  void addSubject(const QString& label);
  // `choices` may be empty. `store` is called whenever the text changes.
  QLineEdit* addText(const QString& label, const QString& text, const QStringList& choices,
                     std::function<void(const QString&)> store);
  void addNumber(const QString& label, const QString& toolTip, int least, int value,
                 std::function<void(int)> store);
  void addFlag(const QString& label, const QString& text, const QString& toolTip, bool& flag);
  void addFile(const QString& label, size_t number);

  Step m_step;
  StepSpec m_spec;
  QString m_weights;
  QFormLayout* m_layout;
  QLineEdit* m_value = nullptr;
};

}  // namespace ckptscope::ui
