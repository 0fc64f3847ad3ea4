#include "widgets/tree/branch_filter.h"

#include <algorithm>

#include <QAction>
#include <QLabel>
#include <QVBoxLayout>

#include "widgets/common/controls.h"
#include "widgets/common/filter_edit.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::ui {
namespace {

// The tree splits some names on dots, and people type them as they are stored.
absl::StatusOr<std::vector<bool>> variablesMatching(const NameTree& tree, const Pattern& pattern,
                                                    bool alsoDotted, const Work& work) {
  std::vector<bool> matches(tree.size());
  for (NodeId node = 0; node < tree.size(); ++node) {
    if (!tree.node(node).tensor) continue;
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    std::string path = tree.PathOf(node);
    CKPT_ASSIGN_OR_RETURN(matches[node], pattern.Search(path));
    if (matches[node] || !alsoDotted) continue;
    std::ranges::replace(path, '/', '.');
    CKPT_ASSIGN_OR_RETURN(matches[node], pattern.Search(path));
  }
  return matches;
}

}  // namespace

BranchFilter::BranchFilter(BranchView& view, JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_view(view),
      m_edit(new FilterEdit(&view)),
      m_count(makeCaption()),
      m_error(new MessageBar),
      m_focus(new QAction(themedIcon("search"), tr("&Filter"), this)),
      m_job(runner) {
  m_error->setDismissible(false);
  m_focus->setShortcut(QKeySequence::Find);
  auto* layout = makeFlush<QVBoxLayout>(this);
  m_count->setObjectName(u"matchCount"_s);
  m_count->hide();
  auto* row = makeFlush<QHBoxLayout>();
  row->addWidget(m_edit, 1);
  row->addWidget(m_count);
  layout->addLayout(row);
  layout->addWidget(m_error);

  connect(m_focus, &QAction::triggered, this, [this] {
    m_edit->setFocus();
    m_edit->selectAll();
  });
  connect(m_edit, &FilterEdit::patternChanged, this, &BranchFilter::match);
  connect(view.model(), &QAbstractItemModel::modelReset, this, &BranchFilter::match);
}

void BranchFilter::match() {
  m_job.stop();
  m_error->clear();
  m_count->hide();
  const absl::StatusOr<std::optional<Pattern>> pattern = m_edit->pattern();
  const std::shared_ptr<const Branches> branches = m_view.branches();
  if (!pattern.ok()) {
    m_error->showMessage(MessageBar::Kind::Error, errorText(pattern.status()));
  } else if (!*pattern || !branches) {
    m_view.setMatches({});
  } else {
    m_job.start(
        [branches, wanted = **pattern, hasDot = m_edit->text().contains(u'.')](const Work& work) {
          return variablesMatching(branches->tree, wanted, hasDot, work);
        },
        [this, branches](absl::StatusOr<std::vector<bool>> matches) {
          if (!matches.ok()) {
            m_error->showMessage(MessageBar::Kind::Error, errorText(matches.status()));
            return;
          }
          int64_t all = 0;
          for (NodeId node = 0; node < branches->tree.size(); ++node)
            all += branches->itemOf(node) ? 1 : 0;
          m_count->setText(tr("%1 of %2")
                               .arg(countText(std::count(matches->begin(), matches->end(), true)),
                                    countText(all)));
          m_count->show();
          m_view.setMatches(*std::move(matches));
        });
  }
}

}  // namespace ckptscope::ui
