#include "widgets/compare/compare_page.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSettings>
#include <QSplitter>
#include <QToolButton>

#include "core/compare/report.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_tree_model.h"
#include "widgets/compare/pair_panel.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/checkpoint_button.h"
#include "widgets/session/session.h"
#include "widgets/tree/branch_filter.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::ui {
namespace {

QString renameText(const Rename& rename) {
  const auto scope = [](const std::string& name) {
    return name.empty() ? ComparePage::tr("the top level") : displayText(name);
  };
  return withoutMnemonics(u"%1 → %2"_s.arg(scope(rename.from), scope(rename.to)));
}

}  // namespace

ComparePage::ComparePage(Session& session, QWidget* parent)
    : QWidget(parent),
      m_document(new CompareDocument(session, this)),
      m_exportJob(session.runner()),
      m_export(new QAction(themedIcon("export"), tr("E&xport Comparison…"), this)),
      m_verdict(new ElidedLabel),
      m_caption(new ElidedLabel),
      m_caveats(new MessageBar),
      m_model(new CompareTreeModel),
      m_tree(new BranchView(m_model, tr("Compared variables"))),
      m_filter(new BranchFilter(*m_tree, session.runner())),
      m_detail(new PairPanel(session)),
      m_splitter(new QSplitter) {
  m_export->setShortcut(Qt::CTRL | Qt::Key_E);
  m_verdict->setObjectName(u"verdict"_s);
  emphasize(*m_verdict, 1.25);
  m_caption->setObjectName(u"basis"_s);
  m_caption->setForegroundRole(QPalette::PlaceholderText);
  m_caveats->setObjectName(u"caveats"_s);
  m_caveats->setDismissible(false);
  m_splitter->addWidget(makeTreeSide());
  m_splitter->addWidget(m_detail);
  m_splitter->setChildrenCollapsible(false);
  m_splitter->setHandleWidth(fontMetrics().height());
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(4);
  layout->addLayout(makeHeader());
  layout->addWidget(m_verdict);
  layout->addWidget(m_caption);
  layout->addWidget(m_caveats);
  layout->addWidget(m_splitter, 1);

  connect(m_export, &QAction::triggered, this, &ComparePage::exportReport);
  connect(m_tree, &BranchView::nodeSelected, this, &ComparePage::showSelected);
  connect(m_detail, &PairPanel::pathChosen, this, &ComparePage::select);
  connect(m_document, &CompareDocument::changed, this, &ComparePage::showCompared);
  connect(m_document, &CompareDocument::failed, this, [this](const QString& text) {
    m_verdict->setText(tr("These checkpoints cannot be compared"));
    Q_EMIT message(MessageBar::Kind::Error, text);
  });
  showCompared();
}

QAction* ComparePage::filterAction() const { return m_filter->focusAction(); }

bool ComparePage::select(const std::string& path) {
  m_tree->select(path);
  return true;
}

std::string ComparePage::selectedPath() const { return m_tree->selectedPath(); }

void ComparePage::takeFocus() { m_tree->setFocus(); }

void ComparePage::restoreLayout(const QSettings& settings) {
  if (!m_splitter->restoreState(settings.value(u"compare/splitter"_s).toByteArray()))
    m_splitter->setSizes({3600, 6400});
}

void ComparePage::saveLayout(QSettings& settings) const {
  settings.setValue(u"compare/splitter"_s, m_splitter->saveState());
}

void ComparePage::showEvent(QShowEvent* /*event*/) { m_document->setWatched(true); }

void ComparePage::hideEvent(QHideEvent* /*event*/) { m_document->setWatched(false); }

QLayout* ComparePage::makeHeader() {
  auto* header = makeFlush<QHBoxLayout>();
  for (size_t side = 0; side < 2; ++side) {
    auto* button = m_paths.at(side) =
        new CheckpointButton(side == 0 ? u"A"_s : u"B"_s, tr("Choose…"), m_document->session());
    letShrink(button);
    header->addWidget(makeHeading(button->accessibleName(), 1));
    header->addWidget(button, 1);
    connect(button, &CheckpointButton::chosen, this,
            [this, side](const std::filesystem::path& path) { m_document->setPath(side, path); });
    if (side == 0)
      header->addWidget(makeButton(
          addAction(themedIcon("swap"), tr("Swap A and B"), m_document, &CompareDocument::swap)));
  }
  QComboBox* by = makePairingChoice();
  connect(by, &QComboBox::currentIndexChanged, this, [this](int index) {
    m_document->setPairing({static_cast<PairBy>(index), m_document->pairing().renames});
  });
  m_renames = new QPushButton;
  m_renames->setToolTip(tr("Pair variables whose names differ between A and B"));
  m_renames->setAccessibleName(tr("Renames"));
  m_renames->setMenu(new QMenu(m_renames));
  connect(m_renames->menu(), &QMenu::aboutToShow, this,
          [this] { fillRenames(*m_renames->menu()); });
  header->addSpacing(fontMetrics().height());
  header->addWidget(by);
  header->addWidget(m_renames);
  header->addWidget(makeButton(m_export));
  return header;
}

QWidget* ComparePage::makeTreeSide() {
  m_tree->setColumnLetters({22, 19});
  m_tree->setEmptyTexts(tr("Nothing is compared yet."), tr("Nothing differs."));
  m_tree->header()->setSortIndicator(0, Qt::AscendingOrder);
  m_tree->setSortingEnabled(true);
  auto* hidesSame = new QCheckBox(tr("Hide unchanged"));
  hidesSame->setToolTip(tr("Hide variables that are identical or within the tolerance"));
  auto* tolerance = new QLineEdit;
  tolerance->setAccessibleName(tr("Tolerance"));
  tolerance->setPlaceholderText(tr("Tolerance, such as 1e-6"));
  tolerance->setToolTip(tr("A variable passes if none of its values changed by more than this"));
  // Do not use a validator: it would drop the comma in "0,5" and leave 5.
  QAction* errorIcon =
      tolerance->addAction(themedIcon("error", Tint::Error), QLineEdit::TrailingPosition);
  errorIcon->setToolTip(tr("Ignored: enter a number such as 0.5 or 1e-6"));
  errorIcon->setVisible(false);
  connect(hidesSame, &QCheckBox::toggled, m_model, &CompareTreeModel::setHidesSame);
  connect(tolerance, &QLineEdit::textChanged, this, [this, errorIcon](const QString& text) {
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    const bool isUsable = isNumber && std::isfinite(number) && number >= 0;
    errorIcon->setVisible(!isUsable && !text.isEmpty());
    m_document->setTolerance(isUsable ? std::optional(number) : std::nullopt);
  });
  auto* filters = makeFlush<QHBoxLayout>();
  filters->addWidget(hidesSame, 1);
  filters->addWidget(tolerance, 1);
  auto* left = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(left);
  layout->addWidget(m_filter);
  layout->addWidget(m_tree, 1);
  layout->addLayout(filters);
  return left;
}

void ComparePage::fillRenames(QMenu& menu) {
  constexpr int kMostSuggestions = 20;
  menu.clear();
  const auto offer = [&](const QString& text, const Rename& rename, bool isInUse) {
    QAction* action = menu.addAction(text, this, [this, rename, isInUse] {
      Pairing pairing = m_document->pairing();
      isInUse ? void(std::erase(pairing.renames, rename)) : pairing.renames.push_back(rename);
      m_document->setPairing(std::move(pairing));
    });
    action->setCheckable(true);
    action->setChecked(isInUse);
  };
  for (const Rename& rename : m_document->pairing().renames)
    offer(renameText(rename), rename, true);
  if (const ComparedPtr& compared = m_document->compared()) {
    for (const auto& [rename, items, partners] :
         compared->suggestions | std::views::take(kMostSuggestions))
      offer(tr("%1 (suggested for %2)")
                .arg(renameText(rename), countedText(std::ssize(items), "variable")),
            rename, false);
  }
  menu.addSeparator();
  menu.addAction(tr("&Add a Rename…"), this, &ComparePage::askForRename);
}

void ComparePage::askForRename() {
  QString label = tr("Enter a scope or variable as name_in_A=name_in_B:");
  QString text = QString::fromStdString(selectedPath()) + u'=';
  absl::StatusOr<Rename> rename;
  while (!rename.ok()) {
    text = QInputDialog::getText(this, tr("Add a Rename"), label, QLineEdit::Normal, text);
    if (text.isEmpty()) return;
    rename = ParseRename(text.toStdString());
    label = tr("Enter both names with = between them, as in encoder=tower:");
  }
  Pairing pairing = m_document->pairing();
  pairing.renames.push_back(*rename);
  m_document->setPairing(std::move(pairing));
}

void ComparePage::showCompared() {
  const ComparedPtr& compared = m_document->compared();
  for (size_t side = 0; side < 2; ++side) {
    m_paths.at(side)->setPath(m_document->path(side));
    if (m_document->isEdited(side)) m_paths.at(side)->setText(tr("With your edits"));
  }
  const auto renames = std::ssize(m_document->pairing().renames);
  m_renames->setText(renames == 0 ? tr("Renames") : countedText(renames, "rename"));
  m_export->setEnabled(compared != nullptr);
  m_verdict->setText(compared ? compared->verdict : tr("Compare"));
  m_caption->setText(captionText());
  const QString caveats = compared ? linesText(compared->comparison->caveats()) : QString();
  caveats.isEmpty() ? m_caveats->clear()
                    : m_caveats->showMessage(MessageBar::Kind::Warning, caveats);
  m_model->setCompared(compared);
  showSelected();
}

void ComparePage::showSelected() {
  const ComparedPtr& compared = m_document->compared();
  m_detail->setSelected(compared && compared->branches == m_model->branches()
                            ? PairRef{compared, m_tree->selectedNode()}
                            : PairRef{});
}

QString ComparePage::captionText() const {
  const ComparedPtr& compared = m_document->compared();
  if (!compared) return tr("Choose two saves, from the same run or from different runs.");
  QString text =
      m_document->isReading()
          ? tr("Only the indexes have been compared so far. The byte comparison is running.")
          : tr("Only the indexes were compared. Reload (F5) to compare the bytes.");
  if (const Rollup& all = compared->rollups[NameTree::kRoot]; compared->hasReadBytes) {
    text = (all.Count(PairStatus::kUnreadable) > 0 ? tr("Every readable byte was compared: %1.")
                                                   : tr("Every byte was compared: %1."))
               .arg(displayText(all.Describe()));
  }
  if (!compared->suggestions.empty())
    text += tr(" See Renames for %1.")
                .arg(countedText(std::ssize(compared->suggestions), "suggestion"));
  return text;
}

void ComparePage::exportReport() {
  const ComparedPtr compared = m_document->compared();
  const QString path = askForNewFile(this, tr("Export the Comparison"), u"comparison"_s,
                                     {{tr("CSV"), u"csv"_s}, {tr("JSON"), u"json"_s}});
  if (path.isEmpty()) return;
  m_exportJob.start(
      [compared, file = toPath(path)](const Work&) {
        std::vector<size_t> pairs(compared->outcomes->size());
        std::iota(pairs.begin(), pairs.end(), 0);
        return SaveReportAs(*compared->comparison, pairs, *compared->outcomes, file);
      },
      [this, path](const absl::Status& status) {
        Q_EMIT message(status.ok() ? MessageBar::Kind::Note : MessageBar::Kind::Error,
                       status.ok() ? tr("Wrote %1.").arg(path) : errorText(status));
      });
}

std::optional<Page::Download> ComparePage::pendingDownload() const {
  const int64_t bytes = m_document->bytesToDownload();
  if (bytes == 0) return std::nullopt;
  return Download{
      tr("Only names, shapes and checksums are compared so far. Comparing the values downloads %1.")
          .arg(bytesText(bytes)),
      tr("Download and Compare")};
}

void ComparePage::acceptDownload() { m_document->acceptDownload(); }

}  // namespace ckptscope::ui
