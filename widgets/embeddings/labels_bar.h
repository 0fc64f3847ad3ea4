#pragma once

#include <functional>

#include "widgets/common/message_bar.h"
#include "widgets/session/label_store.h"

class QPushButton;

namespace ckptscope::ui {

// Says what is doubtful about a variable's labels, or offers the label files that lie nearby.
class LabelsBar : public MessageBar {
  Q_OBJECT

 public:
  explicit LabelsBar(QWidget* parent = nullptr);

  // A button that asks for a file. The caller places it.
  QPushButton* button() const { return m_button; }
  // The file dialog starts in `folder`.
  void showLabels(const LoadedLabels& loaded, const std::filesystem::path& folder);

 Q_SIGNALS:
  // An empty path means that the chosen file is to be forgotten.
  void fileChosen(const std::filesystem::path& file);

 private:
  QAction* addOffer(const QString& text, const std::filesystem::path& file);

  QPushButton* m_button;
  QList<QAction*> m_offers;
  std::filesystem::path m_folder;
};

}  // namespace ckptscope::ui
