#include "widgets/browse/tie_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QSettings>

#include "core/base/text.h"
#include "core/model/optimizers/tie_corrections.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/settings_triples.h"

namespace ckptscope::ui {

TieDialog::TieDialog(std::shared_ptr<const Model> model, VariableId slot, QWidget* parent)
    : QDialog(parent), m_model(std::move(model)), m_slot(slot), m_weight(new QComboBox) {
  setWindowTitle(tr("Choose the Slot's Weight"));
  const auto shapeOf = [this](VariableId id) -> const Shape& {
    return m_model->stored().tensor(m_model->variable(id).tensors.front()).shape;
  };
  const std::optional<VariableId> current = m_model->variable(slot).slot_of;
  for (size_t i = 0; i < m_model->variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    if (m_model->meaning(id).role == Role::kWeight &&
        shapeOf(id) == shapeOf(current.value_or(slot)))
      m_choices.emplace_back(id);
  }
  std::ranges::sort(m_choices, NaturalLess,
                    [this](const auto& id) { return m_model->NameOf(id.value()); });
  m_choices.emplace_back();
  for (const std::optional<VariableId>& id : m_choices)
    m_weight->addItem(id ? displayText(m_model->NameOf(*id)) : tr("None of these"));
  m_weight->setCurrentIndex(
      static_cast<int>(std::ranges::find(m_choices, current) - m_choices.begin()));
  m_weight->setAccessibleName(tr("Weight"));

  QLabel* about = makeLabel();
  about->setText(tr("The file does not say which weight %1 belongs to. These weights have its "
                    "shape. The other slots of its weight "
                    "move with it, and change places with those of the weight that you choose. The "
                    "window remembers this for the run, and changes no file.")
                     .arg(displayText(m_model->SubjectOf(slot))));
  about->setWordWrap(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  connect(buttons, &QDialogButtonBox::accepted, this, &TieDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &TieDialog::reject);
  auto* layout = new QFormLayout(this);
  layout->addRow(about);
  layout->addRow(tr("Weight"), m_weight);
  layout->addRow(buttons);
}

bool TieDialog::appliesTo(const Meaning& meaning) {
  return meaning.is_tie_guessed || meaning.is_tie_corrected ||
         (meaning.role == Role::kSlot && !meaning.slot_of && !meaning.slot.empty());
}

void TieDialog::accept() {
  const std::optional<VariableId> before = m_model->variable(m_slot).slot_of;
  const std::optional<VariableId> after = m_choices.at(m_weight->currentIndex());
  TieCorrections all = CurrentTieCorrections();
  const auto tie = [&](std::span<const VariableId> slots, std::optional<VariableId> weight) {
    for (const VariableId slot : slots) {
      if (appliesTo(m_model->meaning(slot)))
        all[m_model->save().series][m_model->SubjectOf(slot)] =
            weight ? m_model->SubjectOf(*weight) : "";
    }
  };
  if (before && after) tie(m_model->variable(*after).slots, before);
  tie(before ? std::span(m_model->variable(*before).slots)
             : std::span<const VariableId>(&m_slot, 1),
      after);
  UseTieCorrections(std::move(all));
  QDialog::accept();
}

void TieDialog::restoreCorrections(const QSettings& settings) {
  TieCorrections all;
  for (const auto& [run, slot, weight] : readTriples(settings, u"ties/slots"_s))
    all[run][slot] = weight;
  UseTieCorrections(std::move(all));
}

void TieDialog::saveCorrections(QSettings& settings) {
  std::vector<Triple> triples;
  for (const auto& [run, ties] : CurrentTieCorrections()) {
    for (const auto& [slot, weight] : ties) triples.push_back({run, slot, weight});
  }
  settings.setValue(u"ties/version"_s, 1);
  writeTriples(settings, u"ties/slots"_s, triples);
}

}  // namespace ckptscope::ui
