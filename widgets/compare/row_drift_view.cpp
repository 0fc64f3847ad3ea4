#include "widgets/compare/row_drift_view.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/compare/drift.h"
#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/embeddings/row_explorer.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

std::pair<std::shared_ptr<const Model>, VariableId> variableOf(const PairRef& pair, size_t side) {
  const Comparison& comparison = pair.comparison();
  const Inventory& items = side == 0 ? comparison.a() : comparison.b();
  const ItemPair& both = comparison.pairs()[pair.pair().value()];
  return {items.shared_model(), items[(side == 0 ? both.a : both.b).value()].variable};
}

absl::StatusOr<Tokens> tokensOf(const PairRef& pair, size_t side,
                                const std::filesystem::path& file) {
  // A plain list is read as `ckpt drift` reads it, where no line can be a header.
  if (!IsAnyOf(file.extension().string(), {".json", ".tsv", ".csv"}))
    return ReadCleanVocabulary(file);
  const auto [model, variable] = variableOf(pair, side);
  CKPT_ASSIGN_OR_RETURN(const LabelsPtr labels, ReadLabelsOf(Rows(*model, variable), file));
  Tokens tokens = labels->Tokens();
  if (const auto repeat = FindRepeat(tokens)) {
    const std::string_view token = tokens[repeat->first];
    return absl::InvalidArgumentError(
        (token.empty()
             ? RowDriftView::tr(
                   "The rows cannot be joined by token, since %1 leaves out rows %2 and %3.")
                   .arg(fromPath(file), QString::number(repeat->second),
                        QString::number(repeat->first))
             : RowDriftView::tr("The rows cannot be joined by token, since %1 lists %2 twice.")
                   .arg(fromPath(file), displayText(Quoted(token))))
            .toStdString());
  }
  return tokens;
}

QString countsText(const RowJoin& join) {
  return RowDriftView::tr("%1 kept, %2 added and %3 removed.")
      .arg(countedText(join.common(), join.a().is_keyed() ? "id" : "row"), countText(join.only_b()),
           countText(join.only_a()));
}

absl::StatusOr<QString> summaryOf(const RowJoin& join, const RowSet& set, const Work& work) {
  constexpr int kNeighbours = 10;
  const std::optional<Alignment>& alignment = set.alignment();
  CKPT_ASSIGN_OR_RETURN(const Drift drift,
                        MeasureDrift(join, {alignment ? &*alignment : nullptr}, work));
  QString text = countsText(join);
  if (drift.all.rows > 0) {
    text += RowDriftView::tr(" Of the kept rows, %1 moved; mean L2 drift %2, mean cosine %3.")
                .arg(countText(drift.all.rows - drift.unmoved), roundedText(drift.MeanL2()),
                     roundedText(drift.MeanCosine()));
  }
  if (drift.non_finite > 0)
    text += RowDriftView::tr(" Rows with NaN or infinity: %1.").arg(countText(drift.non_finite));
  // Sample fewer rows of a larger table, so that the search takes only seconds.
  const int64_t sample =
      std::clamp<int64_t>(2'000'000'000 / std::max<int64_t>(1, join.common() * set.dim()), 20, 500);
  CKPT_ASSIGN_OR_RETURN(const NeighbourOverlap overlap,
                        MeasureOverlap(join, sample, kNeighbours, work));
  if (overlap.share >= 0) {
    text += RowDriftView::tr(" Top-%1 neighbour overlap: %2% (%3).")
                .arg(overlap.neighbours)
                .arg(100 * overlap.share, 0, 'f', 0)
                .arg(countedText(overlap.sampled_rows, "sampled row"));
  }
  return text;
}

}  // namespace

struct RowDriftView::Joined {
  RowJoin join;
  RowSetPtr set;
  bool looksRotated = false;
};

RowDriftView::RowDriftView(Session& session, const PairRef& selected)
    : PairView(session.runner(), tr("Rows"), selected),
      m_labels(session.labels()),
      m_summaryJob(session.runner(), tr("Measuring")),
      m_byToken(new QPushButton),
      m_aligns(new QCheckBox(tr("Align B to A"))),
      m_summary(makeCaption()),
      m_warning(new MessageBar),
      m_explorer(new RowExplorer(session, this)) {
  m_aligns->setToolTip(tr("Rotate B onto A before measuring (orthogonal Procrustes)"));
  m_byToken->setText(tr("Join by Token…"));
  m_byToken->setToolTip(tr("Pair rows by the tokens of A's and B's labels, or by row number"));
  m_summary->setObjectName(u"driftSummary"_s);
  m_summary->setWordWrap(true);
  letShrink(m_summary);
  for (QWidget* control : m_explorer->controls() + QList<QWidget*>{m_byToken, m_aligns})
    controls().addWidget(control);
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->setSpacing(4);
  layout->addWidget(m_warning);
  layout->addWidget(m_explorer, 1);
  layout->addWidget(m_summary);
  setContent(content);
  hideCaption();

  connect(m_aligns, &QCheckBox::clicked, this, [this](bool aligns) {
    choice().aligns = aligns;
    loadAgain();
  });
  connect(m_byToken, &QPushButton::clicked, this, &RowDriftView::toggleJoin);
  connect(m_explorer, &RowExplorer::studied, this, &RowDriftView::showStudy);
}

bool RowDriftView::supports(const TensorRef& /*tensor*/) const {
  return selected().pair() && CanJoinRowsOf(selected().comparison(), *selected().pair());
}

void RowDriftView::load() {
  unload();
  m_byToken->setVisible(selected().comparison().ItemOf(selected().pair().value()).table == nullptr);
  m_byToken->setText(choice().vocabularies ? tr("Join by Row") : tr("Join by Token…"));
  loadWith([pair = selected(), chosen = choice()](
               const TensorRef&, const Work& work) { return join(pair, chosen, work); },
           [this](const Joined& joined) { showJoined(joined); });
}

void RowDriftView::unload() {
  m_summaryJob.stop();
  m_twoLabelFiles.reset();
  m_explorer->setRows(nullptr);
}

absl::StatusOr<RowDriftView::Joined> RowDriftView::join(const PairRef& pair, const Choice& choice,
                                                        const Work& work) {
  std::optional<VocabularyMap> vocabulary;
  if (choice.vocabularies) {
    CKPT_ASSIGN_OR_RETURN(Tokens ofA, tokensOf(pair, 0, choice.vocabularies->front()));
    CKPT_ASSIGN_OR_RETURN(Tokens ofB, tokensOf(pair, 1, choice.vocabularies->back()));
    vocabulary.emplace(std::move(ofA), std::move(ofB));
  }
  const size_t number = pair.pair().value();
  CKPT_ASSIGN_OR_RETURN(RowJoin rows, JoinRowsOf(pair.comparison(), number,
                                                 vocabulary ? &*vocabulary : nullptr, work));
  CKPT_ASSIGN_OR_RETURN(const bool looksRotated, LooksRotated(rows, work));
  std::optional<Alignment> alignment;
  if (choice.aligns.value_or(looksRotated)) {
    CKPT_ASSIGN_OR_RETURN(alignment, Align(rows, work));
  }
  CKPT_ASSIGN_OR_RETURN(RowSet set, RowSet::Of(pair.comparison(), number, rows,
                                               std::move(alignment), RowExplorer::kMostRows, work));
  return Joined{std::move(rows), std::make_shared<const RowSet>(std::move(set)), looksRotated};
}

// A choice applies to a weight and its slots, in this pair of checkpoints.
RowDriftView::Choice& RowDriftView::choice() {
  const Comparison& comparison = selected().comparison();
  const size_t pair = selected().pair().value();
  return m_choices[comparison.a().model().save().address.text() + '\n' +
                   comparison.b().model().save().address.text() + '\n' +
                   comparison.ItemOf(comparison.WeightOf(pair).value_or(pair)).path];
}

void RowDriftView::toggleJoin() {
  Choice& chosen = choice();
  if (chosen.vocabularies) {
    chosen.vocabularies.reset();
  } else {
    chosen.vocabularies = m_twoLabelFiles ? m_twoLabelFiles : askForVocabularies();
    if (!chosen.vocabularies) return;
  }
  loadAgain();
}

std::optional<RowDriftView::TwoFiles> RowDriftView::askForVocabularies() {
  const PairRef pair = selected();
  std::array<QString, 2> files;
  for (size_t side = 0; side < 2; ++side) {
    files.at(side) = QFileDialog::getOpenFileName(
        this, tr("Choose the Vocabulary of %1").arg(side == 0 ? u'A' : u'B'),
        fromPath(variableOf(pair, side).first->save().address.path().parent_path()));
    if (files.at(side).isEmpty()) return std::nullopt;
  }
  for (size_t side = 0; side < 2; ++side) {
    const auto [model, variable] = variableOf(pair, side);
    m_labels.choose(*model, variable, toPath(files.at(side)), LabelStore::Reach::Save);
  }
  return TwoFiles{toPath(files[0]), toPath(files[1])};
}

void RowDriftView::showJoined(const Joined& joined) {
  const std::optional<Alignment>& alignment = joined.set->alignment();
  m_aligns->setChecked(alignment.has_value());
  m_warning->clear();
  if (alignment && alignment->IsUnderdetermined()) {
    m_warning->showMessage(
        MessageBar::Kind::Warning,
        tr("The alignment is unreliable: there are too few rows for this dimension."));
  } else if (alignment) {
    m_warning->showMessage(MessageBar::Kind::Note,
                           tr("B is rotated onto A, by a fit to %1. Its slots are not rotated.")
                               .arg(countedText(alignment->fitted_rows, "row")));
  } else if (joined.looksRotated) {
    m_warning->showMessage(
        MessageBar::Kind::Warning,
        tr("A and B look like independent runs, rotated against each other, so distances are "
           "meaningless. Align B to A, or compare the neighbours."));
  }
  m_explorer->setExplains(alignment || !joined.looksRotated);
  m_explorer->setRows(joined.set);
  m_summary->setText(countsText(joined.join));
  m_summaryJob.start(
      [joined](const Work& work) { return summaryOf(joined.join, *joined.set, work); },
      [this](const absl::StatusOr<QString>& text) {
        m_summary->setText(text.value_or(errorText(text.status())));
      });
}

void RowDriftView::showStudy(const RowStudy& study) {
  const QString warning = tr(
      "Rows are joined by number, but A and B give them different labels. Choose Join by Token.");
  const auto& [ofA, ofB] = study.table->labels;
  m_twoLabelFiles.reset();
  if (ofA && ofB && ofA->path != ofB->path) m_twoLabelFiles = {ofA->path, ofB->path};
  if (!choice().vocabularies)
    m_byToken->setText(m_twoLabelFiles ? tr("Join by Token") : tr("Join by Token…"));
  if (study.joinsOtherLabels && !choice().vocabularies) {
    m_warning->showMessage(MessageBar::Kind::Warning, warning);
  } else if (m_warning->text() == warning) {
    m_warning->clear();
  }
}

}  // namespace ckptscope::ui
