#pragma once

#include <string>
#include <vector>

#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

class TextTable;

// The variables of a scope that differ, with the weights that changed most at the top.
class RankingView : public ScopeView {
  Q_OBJECT

 public:
  RankingView(JobRunner& runner, const PairRef& selected);

 protected:
  void load() override;

 private:
  void showRanking(const Compared& compared, const std::vector<NodeId>& nodes);

  TextTable* m_table;
  std::vector<std::string> m_paths;  // One for each row.
};

}  // namespace ckptscope::ui
