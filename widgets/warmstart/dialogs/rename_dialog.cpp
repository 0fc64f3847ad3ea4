#include "widgets/warmstart/dialogs/rename_dialog.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "core/model/names/name_matcher.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {

struct RenameDialog::Pairs {
  QList<QStringList> rows;  // Only the first pairs.
  int64_t count = 0;

  static absl::StatusOr<Pairs> of(const Side& source, const Side& target, const Rule& rule,
                                  const Work& work) {
    constexpr qsizetype kMostRows = 300;
    NameMatcher matcher(source, target);
    CKPT_ASSIGN_OR_RETURN(
        const std::vector<size_t> reached,
        matcher.Add({rule.subject, rule.new_name, rule.action == Rule::Action::kRenamePattern},
                    work));
    Pairs pairs;
    for (const size_t item : reached) {
      if (target[item].weight || ++pairs.count > kMostRows) continue;
      const Item& origin = source[matcher.PartnerOf(item).value()];
      const QString shape = shapeText(target[item].shape);
      pairs.rows << QStringList{displayName(origin.path), displayName(target[item].path),
                                origin.HasShapeOf(target[item])
                                    ? shape
                                    : u"%1 ≠ %2"_s.arg(shapeText(origin.shape), shape)};
    }
    return pairs;
  }
};

RenameDialog::RenameDialog(PlanDocument& document, const std::string& from, const std::string& to,
                           QWidget* parent)
    : QDialog(parent),
      m_preview(document.preview()),
      m_source(std::min(document.currentSource(), m_preview->sources.size() - 1)),
      m_job(document.session().runner()),
      m_from(new QLineEdit(QString::fromStdString(from))),
      m_to(new QLineEdit(QString::fromStdString(to))),
      m_isPattern(new QCheckBox(
          tr(R"(Source is a regular expression; the target can use \1 for its groups)"))),
      m_summary(makeCaption()),
      m_pairs(new TextTable(tr("Pairs"))) {
  setWindowTitle(tr("Rename"));
  setAttribute(Qt::WA_DeleteOnClose);
  m_from->setAccessibleName(tr("In the source"));
  m_from->setToolTip(tr("A variable or scope in the source checkpoint"));
  m_to->setAccessibleName(tr("In the target"));
  m_isPattern->setToolTip(tr("If unchecked, names match by whole path components"));
  m_to->setToolTip(tr("The matching name in the new model"));
  for (QLineEdit* edit : {m_from, m_to}) {
    edit->setPlaceholderText(tr("A scope or variable; leave empty for the top level"));
    connect(edit, &QLineEdit::textChanged, this, &RenameDialog::refresh);
  }
  m_summary->setObjectName(u"pairCount"_s);
  m_summary->setWordWrap(true);
  m_pairs->setColumns({tr("Source"), tr("Target"), tr("Shape")}, 2);
  m_pairs->header()->setSectionResizeMode(QHeaderView::Stretch);
  m_pairs->header()->setSectionResizeMode(2, QHeaderView::ResizeToContents);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_accept = buttons->addButton(tr("Rename"), QDialogButtonBox::AcceptRole);
  auto* fields = new QFormLayout;
  fields->addRow(m_from->accessibleName(), m_from);
  fields->addRow(m_to->accessibleName(), m_to);
  fields->addRow(QString(), m_isPattern);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(fields);
  layout->addWidget(m_summary);
  layout->addWidget(m_pairs, 1);
  layout->addWidget(buttons);
  resize(QSize(46, 28) * fontMetrics().height());

  connect(m_isPattern, &QCheckBox::toggled, this, &RenameDialog::refresh);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(this, &QDialog::accepted, &document, [this, &document] { document.addRule(rule()); });
  refresh();
}

Rule RenameDialog::rule() const {
  return {.action = m_isPattern->isChecked() ? Rule::Action::kRenamePattern : Rule::Action::kRename,
          .subject = m_from->text().toStdString(),
          .new_name = m_to->text().toStdString()};
}

void RenameDialog::refresh() {
  m_job.start(
      [preview = m_preview, source = m_source, rule = rule()](const Work& work) {
        return Pairs::of(*preview->mapping.inputs.sources[source], preview->mapping.target(), rule,
                         work);
      },
      [this](const absl::StatusOr<Pairs>& pairs) { showPairs(pairs); });
}

void RenameDialog::showPairs(const absl::StatusOr<Pairs>& pairs) {
  const Pairs shown = m_from->text() != m_to->text() ? pairs.value_or(Pairs{}) : Pairs{};
  m_pairs->clear();
  for (const QStringList& row : shown.rows) m_pairs->addRow(row);
  m_accept->setEnabled(shown.count > 0);
  m_accept->setDefault(true);
  m_summary->setText(pairs.ok() ? tr("This rename pairs %1, with their slots and partitions.")
                                      .arg(countedText(shown.count, "variable"))
                                : errorText(pairs.status()));
}

}  // namespace ckptscope::ui
