#pragma once

#include <QDialog>

#include "widgets/session/session.h"

class QLabel;
class QPushButton;

namespace ckptscope::ui {

class EvictionSlider;
class MessageBar;
class StepForm;
class TextTable;

// Asks for a step, and previews its effect as the user types. The dialog deletes itself on closing.
class StepDialog : public QDialog {
  Q_OBJECT

 public:
  // If `position` is given, the result replaces the step at that position.
  StepDialog(Session& session, const Step& step, std::optional<size_t> position, QWidget* parent);

 private:
  struct Preview;

  void preview();
  void showPreview(const Preview& preview);
  void showChanges(const Preview& preview);
  void apply();
  void closeWhenSafe();

  EditStore& m_edits;
  std::optional<size_t> m_position;
  Recipe m_earlier;
  std::optional<Replay> m_result;
  bool m_appliesWhenReady = false;
  StepForm* m_form;
  EvictionSlider* m_slider = nullptr;
  MessageBar* m_message;
  QLabel* m_summary;
  TextTable* m_changes;
  QPushButton* m_apply = nullptr;
  Job m_job;
};

}  // namespace ckptscope::ui
