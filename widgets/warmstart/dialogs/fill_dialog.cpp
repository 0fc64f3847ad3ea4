#include "widgets/warmstart/dialogs/fill_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

FillDialog::FillDialog(PlanDocument& document, size_t item, QWidget* parent)
    : QDialog(parent),
      m_fields(new QFormLayout),
      m_details(makeFlush<QVBoxLayout>()),
      m_preview(document.preview()),
      m_item(item),
      m_origin(m_preview->mapping.ConvertedOriginOf(item)),
      // In the order of Fill::Kind.
      m_kind(makeChoice(tr("Fill"),
                        {tr("Zeros"), tr("The target's own initial values"),
                         tr("Random values, truncated normal"), tr("The mean of the old rows")},
                        tr("How to fill the new elements. Loaded slots are filled with their own "
                           "initial value."))),
      m_deviation(new QDoubleSpinBox) {
  setWindowTitle(tr("Copy the Overlap"));
  setAttribute(Qt::WA_DeleteOnClose);
  QLabel* heading = makeLabel(tr("%1 is %2 in the target, and %3 in the source.")
                                  .arg(displayName(variable().path), shapeText(variable().shape),
                                       shapeText(origin().shape)));
  heading->setWordWrap(true);
  m_deviation->setAccessibleName(tr("Deviation"));
  m_deviation->setPrefix(u"σ "_s);
  m_deviation->setDecimals(5);
  m_deviation->setToolTip(tr("The standard deviation of the random values"));
  m_deviation->setSingleStep(0.01);
  m_deviation->setValue(0.02);
  m_deviation->setEnabled(false);
  auto* fill = makeFlush<QHBoxLayout>();
  fill->addWidget(m_kind, 1);
  fill->addWidget(m_deviation);
  m_fields->addRow(tr("Fill the rest with"), fill);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_accept = buttons->addButton(tr("Apply"), QDialogButtonBox::AcceptRole);
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(heading);
  layout->addLayout(m_fields);
  layout->addLayout(m_details, 1);
  layout->addWidget(buttons);

  connect(m_kind, &QComboBox::currentIndexChanged, this, [this](int index) {
    m_deviation->setEnabled(static_cast<Fill::Kind>(index) == Fill::Kind::kRandom);
  });
  const Fill& earlier = m_preview->mapping.loads[item].fill;
  m_kind->setCurrentIndex(static_cast<int>(earlier.kind));
  if (earlier.kind == Fill::Kind::kRandom) m_deviation->setValue(earlier.deviation);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(this, &QDialog::accepted, &document, [this, &document] { document.addRule(rule()); });
}

Rule FillDialog::rule() const {
  const auto kind = static_cast<Fill::Kind>(m_kind->currentIndex());
  return {.action = Rule::Action::kOverlap,
          .subject = variable().path,
          .fill = {kind, kind == Fill::Kind::kRandom ? m_deviation->value() : 0}};
}

}  // namespace ckptscope::ui
