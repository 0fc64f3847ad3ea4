#include "widgets/browse/meaning_line.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QPushButton>
#include <QToolButton>

#include "widgets/browse/tie_dialog.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/tree/columns.h"

namespace ckptscope::ui {
namespace {

QString sentenceOf(const TensorRef& tensor) {
  const Model& model = tensor.model();
  const Meaning& meaning = tensor.document->meaningOf(tensor.id);
  const Variable& variable = model.variable(tensor.variable());
  QStringList parts = {roleText(meaning)};
  if (variable.slot_of)
    parts.front() += MeaningLine::tr(" of %1").arg(displayText(model.NameOf(*variable.slot_of)));
  if (meaning.is_tie_guessed)
    parts << MeaningLine::tr("the weight is a guess from order and shapes");
  if (meaning.is_tie_corrected) parts << MeaningLine::tr("you chose its weight");
  if (const std::optional<TensorId> first = model.TiedTo(variable.tensors.front()))
    parts << MeaningLine::tr("the same memory as %1")
                 .arg(displayText(model.NameOf(model.VariableOf(*first))));
  if (meaning.role == Role::kSlot && !variable.slot_of) parts << MeaningLine::tr("weight unknown");
  if (meaning.role == Role::kWeight && !meaning.trainable)
    parts << MeaningLine::tr("trainability unknown");
  if (variable.table != nullptr) {
    parts << MeaningLine::tr("%1 in %2")
                 .arg(QString::fromUtf8(variable.table->LayoutTitle()),
                      countedText(std::ssize(variable.table->keys), "partition"));
  }
  if (variable.has_copies) parts << MeaningLine::tr("stored twice");
  QStringList slots;
  for (const VariableId slot : variable.slots) slots << displayText(model.meaning(slot).slot);
  if (!slots.isEmpty()) {
    const bool isGuess = model.meaning(variable.slots.front()).is_tie_guessed;
    parts << (isGuess ? MeaningLine::tr("slots %1 (a guess)") : MeaningLine::tr("slots %1"))
                 .arg(slots.join(u", "_s));
  }
  if (!tensor.document->view && !meaning.name.empty() && meaning.name != tensor.info().key)
    parts << MeaningLine::tr("named %1").arg(displayText(meaning.name));
  return parts.join(u" · "_s);
}

}  // namespace

MeaningLine::MeaningLine(QWidget* parent)
    : QWidget(parent),
      m_meaning(makeLabel()),
      m_chooseWeight(new QPushButton(tr("Choose Its Weight…"))),
      m_fetchRow(new QWidget),
      m_fetch(new ElidedLabel),
      m_copyJava(new QAction(themedIcon("copy"), tr("Java"), this)) {
  m_meaning->setObjectName(u"meaning"_s);
  m_meaning->setWordWrap(true);
  letShrink(m_meaning);
  m_fetch->setObjectName(u"fetch"_s);
  auto* copyNode = new QAction(themedIcon("copy"), tr("Node"), this);
  copyNode->setToolTip(tr("Copy the name of the graph node that returns the values"));
  connect(copyNode, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(m_node); });
  connect(m_copyJava, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(m_snippet); });

  m_chooseWeight->setToolTip(tr("Say which weight this slot belongs to"));
  connect(m_chooseWeight, &QPushButton::clicked, this, [this] {
    if (TieDialog(m_model.lock(), m_variable, this).exec() == QDialog::Accepted)
      Q_EMIT tieCorrected();
  });

  auto* row = makeFlush<QHBoxLayout>(m_fetchRow);
  row->addWidget(makeCaption(tr("Fetch")));
  row->addWidget(m_fetch, 1);
  for (QAction* action : {copyNode, m_copyJava}) {
    QToolButton* button = makeButton(action);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    row->addWidget(button);
  }
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(0);
  auto* top = makeFlush<QHBoxLayout>();
  top->addWidget(m_meaning, 1);
  top->addWidget(m_chooseWeight);
  layout->addLayout(top);
  layout->addWidget(m_fetchRow);
}

void MeaningLine::setTensor(const TensorRef& tensor) {
  const Model& model = tensor.model();
  const Meaning& meaning = tensor.document->meaningOf(tensor.id);
  m_model = tensor.document->model;
  m_variable = tensor.variable();
  // An edit may have changed the keys, and a correction goes by those in the file.
  m_chooseWeight->setVisible(TieDialog::appliesTo(meaning) && !model.is_edited());
  m_meaning->setText(sentenceOf(tensor));
  m_meaning->setToolTip(
      toolTipOf({tr("Evidence for the role: %1").arg(QString::fromUtf8(meaning.evidence))}));
  const std::string node =
      tensor.document->view ? model.FetchOf(tensor.variable()) : meaning.fetch.str();
  m_node = clipboardText(node);
  m_snippet = QString::fromStdString(model.FetchCodeOf(tensor.variable()));
  m_fetch->setText(displayText(node));
  // Only SavedModels have clients that fetch nodes, so only they have a snippet.
  m_fetchRow->setVisible(!m_snippet.isEmpty());
  m_copyJava->setToolTip(
      toolTipOf(QStringList{tr("Copy this Java code:")} + m_snippet.trimmed().split(u'\n')));
}

}  // namespace ckptscope::ui
