#include "widgets/warmstart/pattern_box.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {

PatternBox::PatternBox(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_job(document.session().runner()),
      m_text(new QLineEdit),
      m_count(makeCaption()),
      m_include(new QPushButton(tr("Include"))),
      m_exclude(new QPushButton(tr("Exclude"))) {
  m_text->setAccessibleName(tr("Pattern"));
  m_text->setPlaceholderText(tr("A regular expression"));
  m_text->setClearButtonEnabled(true);
  m_text->addAction(themedIcon("search"), QLineEdit::LeadingPosition)->setEnabled(false);
  m_text->setToolTip(tr("Matches are highlighted in the trees as you type"));
  m_include->setToolTip(tr("Load the variables that match the pattern"));
  m_exclude->setToolTip(tr("Do not load the variables that match the pattern"));

  m_count->setObjectName(u"patternCount"_s);
  m_count->setWordWrap(true);
  letShrink(m_count);
  auto* layout = makeFlush<QGridLayout>(this);
  layout->setVerticalSpacing(2);
  layout->addWidget(m_text, 0, 0);
  layout->addWidget(m_include, 0, 1);
  layout->addWidget(m_exclude, 0, 2);
  layout->addWidget(m_count, 1, 0, 1, 3);

  connect(m_text, &QLineEdit::textChanged, this, &PatternBox::search);
  connect(&document, &PlanDocument::previewChanged, this, &PatternBox::search);
  connect(m_include, &QPushButton::clicked, this, [this] { addRule(Rule::Action::kInclude); });
  connect(m_exclude, &QPushButton::clicked, this, [this] { addRule(Rule::Action::kExclude); });
  search();
}

void PatternBox::search() {
  m_job.stop();
  if (m_text->text().isEmpty() || !m_document.preview()) {
    showResult(std::vector<size_t>());
    m_count->setText(tr("The pattern can match anywhere in a name or key."));
    return;
  }
  m_job.start([preview = m_document.preview(), text = m_text->text().toStdString()](
                  const Work& work) { return preview->mapping.ItemsMatching(text, work); },
              [this](const absl::StatusOr<std::vector<size_t>>& matches) { showResult(matches); });
}

void PatternBox::showResult(const absl::StatusOr<std::vector<size_t>>& matches) {
  const std::vector<size_t> items = matches.value_or(std::vector<size_t>());
  const auto loaded = std::ranges::count_if(
      items, [&](size_t item) { return m_document.preview()->mapping.loads[item].is_selected; });
  m_count->setText(matches.ok() ? tr("Matches %1: %2 selected, %3 not.")
                                      .arg(countedText(std::ssize(items), "variable"),
                                           countText(loaded), countText(std::ssize(items) - loaded))
                                : errorText(matches.status()));
  m_include->setDisabled(items.empty());
  m_exclude->setDisabled(items.empty());
  Q_EMIT matchesChanged(items);
}

void PatternBox::addRule(Rule::Action action) {
  m_document.addRule({action, m_text->text().toStdString()});
  m_text->clear();
  m_text->setFocus();
}

void PatternBox::takeFocus() { m_text->setFocus(); }

}  // namespace ckptscope::ui
