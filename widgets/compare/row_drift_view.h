#pragma once

#include <map>

#include "widgets/compare/pair_view.h"
#include "widgets/session/session.h"

class QCheckBox;
class QLabel;
class QPushButton;

namespace ckptscope::ui {

class MessageBar;
class RowExplorer;
struct RowStudy;

// Shows which rows of a matrix or keyed table were added or removed, how far the others moved, and
// why.
class RowDriftView : public PairView {
  Q_OBJECT

 public:
  RowDriftView(Session& session, const PairRef& selected);

  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;
  void unload() override;

 private:
  using TwoFiles = std::array<std::filesystem::path, 2>;
  struct Choice {
    std::optional<TwoFiles> vocabularies;  // Set for a join by token, whatever the labels are.
    std::optional<bool> aligns;            // If unset, B is aligned when it looks rotated.
  };
  struct Joined;

  static absl::StatusOr<Joined> join(const PairRef& pair, const Choice& choice, const Work& work);
  Choice& choice();
  void toggleJoin();
  std::optional<TwoFiles> askForVocabularies();
  void showJoined(const Joined& joined);
  void showStudy(const RowStudy& study);

  LabelStore& m_labels;
  Job m_summaryJob;
  std::map<std::string, Choice> m_choices;
  std::optional<TwoFiles> m_twoLabelFiles;
  QPushButton* m_byToken;
  QCheckBox* m_aligns;
  QLabel* m_summary;
  MessageBar* m_warning;
  RowExplorer* m_explorer;
};

}  // namespace ckptscope::ui
