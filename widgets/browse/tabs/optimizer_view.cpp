#include "widgets/browse/tabs/optimizer_view.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>

#include "core/analysis/plots/norms.h"
#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"

namespace ckptscope::ui {
namespace {

struct Field {
  const char* title;
  const char* toolTip;
  double AdamSettings::* member;
  double limit;
};

constexpr auto kFields = std::to_array<Field>({
    {"β₁", "Decay rate of m, from 0 to below 1. Uses the default unless the checkpoint stores it.",
     &AdamSettings::beta1, 1},
    {"β₂", "Decay rate of v, from 0 to below 1. Uses the default unless the checkpoint stores it.",
     &AdamSettings::beta2, 1},
    {"ε", "Checkpoints do not store ε, so this is the optimizer's default", &AdamSettings::epsilon,
     1e30},
    {"steps", "Steps taken, for bias correction; 0 turns the correction off", &AdamSettings::steps,
     1e30},
});

// A row counts as never trained if its v is still all zeros.
absl::StatusOr<QString> untrainedRows(const Checkpoint& v, const Work& work) {
  const Shape& shape = v.tensor({}).shape;
  const bool isVector = shape.size() < 2;
  const Extent lines = isVector ? WholeMatrix(shape).columns : WholeMatrix(shape).rows;
  CKPT_ASSIGN_OR_RETURN(
      const Norms norms,
      ComputeNorms(v, {}, isVector ? MatrixAxis::kColumns : MatrixAxis::kRows, lines, 1, work));
  return OptimizerView::tr("%1 of %2 never trained (%3)")
      .arg(countText(norms.all.zero), countedText(lines.length, isVector ? "element" : "row"),
           displayText(FormatShare(norms.all.zero, lines.length)));
}

}  // namespace

OptimizerView::OptimizerView(JobRunner& runner)
    : HistogramView(runner, tr("Optimizer")),
      m_quantity(makeChoice(tr("Quantity"), {tr("Effective step"), tr("m"), tr("v")},
                            tr("The effective step is the last update divided by the learning "
                               "rate, before weight decay"))),
      m_refusal(new MessageBar) {
  controls().addWidget(m_quantity);
  addPlot();
  auto* fields = makeFlush<QHBoxLayout>();
  for (size_t i = 0; i < kFields.size(); ++i) {
    QLineEdit* edit = m_fields.at(i) = new QLineEdit;
    edit->setAccessibleName(tr(kFields.at(i).title));
    edit->setToolTip(tr(kFields.at(i).toolTip));
    fields->addWidget(new QLabel(edit->accessibleName()));
    fields->addWidget(edit);
    connect(edit, &QLineEdit::editingFinished, this, [this, i] { takeTyped(i); });
  }
  auto* column = static_cast<QVBoxLayout*>(layout());
  column->insertLayout(1, fields);
  column->insertWidget(2, m_refusal);
  connect(m_quantity, &QComboBox::currentIndexChanged, this, &OptimizerView::loadAgain);
}

bool OptimizerView::supports(const TensorRef& tensor) const {
  return FindAdamSlots(tensor.model(), tensor.variable()).has_value();
}

void OptimizerView::load() {
  m_refusal->clear();
  if (m_typedFor.lock() != tensor().document->model) m_typed = {};
  m_typedFor = tensor().document->model;
  loadWith(
      [beta2 = m_typed[1]](const TensorRef& from, const Work&) -> absl::StatusOr<AdamSettings> {
        return ReadAdamSettings(from.model(), FindAdamSlots(from.model(), from.variable()).value(),
                                beta2);
      },
      [this](const AdamSettings& settings) {
        m_settings = settings;
        showSettings();
        HistogramView::load();
      });
}

HistogramView::FindSubject OptimizerView::subject() {
  return [quantity = m_quantity->currentIndex(), settings = m_settings](
             const TensorRef& from, const Work& work) -> absl::StatusOr<Subject> {
    const Model& model = from.model();
    const AdamSlots slots = FindAdamSlots(model, from.variable()).value();
    const auto valuesOf = [&](VariableId slot) {
      return JoinTensors(model.shared_stored(), {model.ValuesOf(slot, "")});
    };
    Subject found{.checkpoint = valuesOf(slots.v),
                  .request = {.axis = HistogramAxis::kLogMagnitude},
                  .label = tr("v")};
    CKPT_ASSIGN_OR_RETURN(found.remark, untrainedRows(*found.checkpoint, work));
    if (quantity == 2) return found;
    if (const absl::Status known = CheckStepIsKnown(model, slots); quantity == 0 && !known.ok()) {
      return absl::NotFoundError(
          tr("There is no effective step, since %1. Choose a slot above to see its values.")
              .arg(displayText(MessageOf(known)))
              .toStdString());
    }
    found.request = {};
    found.label = quantity == 1 ? tr("m") : tr("Effective step (update / learning rate)");
    CKPT_ASSIGN_OR_RETURN(found.checkpoint, quantity == 1
                                                ? valuesOf(slots.m)
                                                : EffectiveStep(model, slots, settings, work));
    return found;
  };
}

void OptimizerView::takeTyped(size_t field) {
  if (!m_fields.at(field)->isModified() || !tensor()) return;
  bool isNumber = false;
  const double value = m_fields.at(field)->text().replace(u',', u'.').toDouble(&isNumber);
  const bool isValid = isNumber && value >= 0 && value < kFields.at(field).limit;
  if (isValid) m_typed.at(field) = value;
  showSettings();
  isValid ? load()
          : m_refusal->showMessage(
                MessageBar::Kind::Error,
                tr("%1 must be a number from 0 to below %2.")
                    .arg(tr(kFields.at(field).title), roundedText(kFields.at(field).limit)));
}

void OptimizerView::showSettings() {
  for (size_t i = 0; i < kFields.size(); ++i) {
    double& value = m_settings.*kFields.at(i).member;
    value = m_typed.at(i).value_or(value);
    m_fields.at(i)->setText(exactText(value));
  }
}

}  // namespace ckptscope::ui
