#include "widgets/warmstart/dialogs/vocabulary_dialog.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

#include "core/labels/find_labels.h"
#include "core/warmstart/plan/conflicts.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {

namespace {

// Fills in the nearest file, and lists them all in the field's menu.
void offerFiles(QLineEdit& field, const std::vector<std::filesystem::path>& files) {
  QStringList paths;
  for (const std::filesystem::path& file : files) {
    if (file.extension() == ".txt" || file.extension() == ".json") paths << fromPath(file);
  }
  if (paths.isEmpty()) return;
  if (field.text().isEmpty()) field.setText(paths.front());
  auto* menu = new QMenu(&field);
  for (const QString& path : std::as_const(paths))
    menu->addAction(withoutMnemonics(path), &field, [&field, path] { field.setText(path); });
  QAction* list = field.addAction(themedIcon("list"), QLineEdit::TrailingPosition);
  list->setToolTip(VocabularyDialog::tr("The vocabularies beside this checkpoint"));
  QObject::connect(list, &QAction::triggered, menu, [menu] { menu->popup(QCursor::pos()); });
}

}  // namespace

VocabularyDialog::VocabularyDialog(PlanDocument& document, size_t item, QWidget* parent)
    : FillDialog(document, item, parent),
      m_job(document.session().runner()),
      m_searchJob(document.session().runner()),
      m_vocabularies(document.vocabularies()),
      m_old(addFileRow(0, tr("Old vocabulary"))),
      m_new(addFileRow(1, tr("New vocabulary"))),
      m_axis(makeChoice(tr("Axis"), {}, tr("The axis that has one entry per token"))),
      m_summary(makeLabel()),
      m_error(new MessageBar) {
  setWindowTitle(tr("Map Vocabularies"));
  const Shape& shape = variable().shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    m_axis->addItem(tr("Axis %1: from %2 to %3")
                        .arg(axis)
                        .arg(countText(origin().shape[axis]), countText(shape[axis])));
  m_axis->setCurrentIndex(static_cast<int>(
      (std::ranges::mismatch(shape, origin().shape).in1 - shape.begin()) % std::ssize(shape)));
  m_fields->insertRow(2, tr("Token axis"), m_axis);
  m_summary->setObjectName(u"tokenCounts"_s);
  m_summary->setWordWrap(true);
  m_error->setDismissible(false);
  auto* lists = makeFlush<QHBoxLayout>();
  const QList<QStringList> titles = {
      {tr("Kept"), tr("From"), tr("To")}, {tr("New"), tr("To")}, {tr("Dropped"), tr("From")}};
  for (size_t i = 0; i < m_lists.size(); ++i) {
    const QStringList& columns = titles[static_cast<qsizetype>(i)];
    TextTable* list = m_lists.at(i) = new TextTable(columns.front());
    list->setColumns(columns, 1);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    lists->addWidget(list);
  }
  m_details->addWidget(m_error);
  m_details->addWidget(m_summary);
  m_details->addLayout(lists, 1);
  resize(QSize(46, 32) * fontMetrics().height());
  orderTabsByLayout(this);
  m_old->setFocus();

  connect(m_axis, &QComboBox::currentIndexChanged, this, &VocabularyDialog::refresh);
  for (const Rule& earlier : mapping().plan.rules) {
    if (earlier.action != Rule::Action::kVocabulary || earlier.subject != variable().path) continue;
    m_old->setText(fromPath(earlier.old_vocabulary));
    m_new->setText(fromPath(earlier.new_vocabulary));
    m_axis->setCurrentIndex(static_cast<int>(std::min(earlier.axis, shape.size() - 1)));
  }
  refresh();
  findVocabularies(item);
}

void VocabularyDialog::findVocabularies(size_t item) {
  using Files = std::vector<std::filesystem::path>;
  const auto folderOf = [](const Side& side) {
    return side.model().save().indexes.front().parent().path();
  };
  const size_t axis = m_axis->currentIndex();
  m_searchJob.start(
      [source = folderOf(mapping().SourceOf(item)), target = folderOf(mapping().target()),
       before = origin().shape[axis], after = variable().shape[axis]](const Work&) {
        return std::pair(FindLabelFiles(source, before), FindLabelFiles(target, after));
      },
      [this](const std::pair<Files, Files>& found) {
        offerFiles(*m_old, found.first);
        offerFiles(*m_new, found.second);
      });
}

Rule VocabularyDialog::rule() const {
  Rule rule = FillDialog::rule();
  rule.action = Rule::Action::kVocabulary;
  rule.old_vocabulary = Address(toPath(m_old->text())).Absolute().path();
  rule.new_vocabulary = Address(toPath(m_new->text())).Absolute().path();
  rule.axis = m_axis->currentIndex();
  return rule;
}

QLineEdit* VocabularyDialog::addFileRow(int row, const QString& name) {
  auto* path = new QLineEdit;
  path->setAccessibleName(name);
  path->setToolTip(tr("Line N is the token of row N"));
  path->setPlaceholderText(tr("A text file with one token on each line, or a tokenizer's JSON"));
  auto* choose = new QPushButton(tr("Choose…"));
  choose->setAutoDefault(false);
  choose->setToolTip(tr("Choose the file"));
  auto* both = makeFlush<QHBoxLayout>();
  both->addWidget(path, 1);
  both->addWidget(choose);
  m_fields->insertRow(row, name, both);
  connect(path, &QLineEdit::textChanged, this, &VocabularyDialog::refresh);
  connect(choose, &QPushButton::clicked, this, [this, path, name] {
    if (const QString file = QFileDialog::getOpenFileName(this, name, m_old->text());
        !file.isEmpty())
      path->setText(file);
  });
  return path;
}

void VocabularyDialog::refresh() {
  m_job.stop();
  m_accept->setEnabled(false);
  m_error->clear();
  for (TextTable* list : m_lists) list->clear();
  const bool hasBoth = !m_old->text().isEmpty() && !m_new->text().isEmpty();
  m_summary->setText(hasBoth ? QString() : tr("Choose both files to see which tokens are kept."));
  if (!hasBoth) return;
  m_job.start(
      [vocabularies = m_vocabularies, rule = rule()](const Work&) {
        return vocabularies->Map(rule.old_vocabulary, rule.new_vocabulary);
      },
      [this](const absl::StatusOr<VocabularyPtr>& map) { showMap(map); });
}

void VocabularyDialog::showMap(const absl::StatusOr<VocabularyPtr>& map) {
  const size_t axis = m_axis->currentIndex();
  const absl::Status fits =
      map.ok() ? CheckVocabularyFits(origin(), variable(), *map, axis) : map.status();
  m_accept->setEnabled(fits.ok());
  m_accept->setDefault(true);
  if (!fits.ok()) m_error->showMessage(MessageBar::Kind::Error, errorText(fits));
  if (!map.ok()) return;
  const VocabularyMap& tokens = **map;
  const int64_t size = std::ssize(tokens.new_tokens);
  QString summary = tr("%1 kept, %2 new, %3 dropped.")
                        .arg(countedText(tokens.kept, "token"), countText(size - tokens.kept),
                             countText(std::ssize(tokens.dropped)));
  if (const int64_t extra = variable().shape[axis] - size; extra > 0)
    summary +=
        tr(" The %1 after the tokens, such as out-of-vocabulary buckets, will be filled too.")
            .arg(countedText(extra, "position"));
  m_summary->setText(summary);
  showTokens(tokens);
}

void VocabularyDialog::showTokens(const VocabularyMap& map) {
  constexpr int64_t kMostRows = 500;
  std::array<int64_t, 3> offered{};
  const auto hasRoom = [&](size_t list) {
    if (offered.at(list) == kMostRows) m_lists.at(list)->addRow({u"…"_s});
    return offered.at(list)++ < kMostRows;
  };
  const auto& [kept, added, dropped] = m_lists;
  for (int64_t row = 0; row < std::ssize(map.origins); ++row) {
    const bool isNew = map.origins[row] == VocabularyMap::kNewToken;
    if (!hasRoom(isNew ? 1 : 0)) continue;
    const QString token = displayText(map.new_tokens[row]);
    isNew ? added->addRow({token, countText(row)})
          : kept->addRow({token, countText(map.origins[row]), countText(row)});
  }
  for (const int64_t row : map.dropped) {
    if (!hasRoom(2)) break;
    dropped->addRow({displayText(map.old_tokens[row]), countText(row)});
  }
}

}  // namespace ckptscope::ui
