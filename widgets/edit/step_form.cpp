#include "widgets/edit/step_form.h"

#include <utility>

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/edit/computed/filler.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

bool allowsEmptySubject(Step::Action action) {
  constexpr std::array kNeedsNames = {
      Step::Action::kDrop, Step::Action::kKeep,   Step::Action::kSet,
      Step::Action::kLoad, Step::Action::kResize, Step::Action::kRemap,
      Step::Action::kJoin, Step::Action::kSplit,  Step::Action::kTranspose};
  return std::ranges::count(kNeedsNames, action) == 0;
}

QStringList fillsFor(Step::Action action) {
  QStringList fills;
  for (const std::string_view example : FillerExamples()) {
    if ((example != "mean" && !example.starts_with("copy")) || action != Step::Action::kInit)
      fills << displayText(example);
  }
  return fills;
}

}  // namespace

StepForm::StepForm(Step step, QWidget* parent)
    : QWidget(parent),
      m_step(std::move(step)),
      m_spec(specOf(m_step.action)),
      m_layout(makeFlush<QFormLayout>(this)) {
  const auto into = [](std::string& field) {
    return [&field](const QString& text) { field = text.toStdString(); };
  };
  if (!m_spec.files.isEmpty()) m_step.files.resize(m_spec.files.size());
  for (qsizetype i = 0; i < m_spec.files.size(); ++i) addFile(m_spec.files[i], i);
  if (!m_spec.subject.isEmpty()) addSubject(m_spec.subject);
  if (m_spec.hasCells) {
    addText(tr("Cells"), clipboardText(m_step.cells), {}, into(m_step.cells))
        ->setPlaceholderText(tr("All cells, or a slice such as 2:5, 0"));
  }
  if (m_spec.hasAxis)
    addNumber(tr("Axis"), tr("0 is the first, and −1 the last"), -254, m_step.axis,
              [this](int axis) { m_step.axis = axis; });
  if (!m_spec.value.isEmpty())
    m_value =
        addText(m_spec.value, clipboardText(m_step.value), m_spec.choices, into(m_step.value));
  if (!m_spec.fill.isEmpty()) {
    addText(m_spec.fill, clipboardText(m_step.fill), fillsFor(m_step.action), into(m_step.fill));
    addNumber(tr("Seed"), tr("The same seed gives the same values"), 0,
              static_cast<int>(m_step.seed), [this](int seed) { m_step.seed = seed; });
  }
  if (m_spec.hasInterleaving) {
    addFlag(tr("Interleaved"), tr("Row r is in piece r mod N"),
            tr("As in embedding_lookup with its default strategy, “mod”. Otherwise each piece is a "
               "contiguous block of rows."),
            m_step.interleaved);
  }
  if (m_step.action == Step::Action::kCast)
    addFlag(tr("Too large"), tr("Clamp to the largest value that fits"),
            tr("Otherwise a value that would overflow stops the cast"), m_step.clamps);
  if (m_spec.hasWeights) {
    QStringList names;
    for (const std::filesystem::path& file : m_step.files)
      names << displayText(file.filename().native());
    QLabel* saves = makeLabel(tr("%1, and then the open save").arg(names.join(u", "_s)));
    saves->setWordWrap(true);
    m_layout->addRow(tr("Saves"), saves);
    for (const double weight : m_step.weights)
      m_weights += (m_weights.isEmpty() ? u""_s : u", "_s) + exactText(weight);
    addText(tr("Weights"), m_weights, {}, [this](const QString& text) {
      m_weights = text;
    })->setPlaceholderText(tr("Equal by default; or one weight per save, such as 1, 2, 3"));
  }
  if (m_value != nullptr && m_spec.files.isEmpty()) setFocusProxy(m_value);
}

absl::StatusOr<Step> StepForm::step() const {
  Step step = m_step;
  CKPT_ASSIGN_OR_RETURN(step.weights, ParseWeights(m_weights.toStdString()));
  return step;
}

bool StepForm::isComplete() const {
  const bool mayLackValue =
      m_value == nullptr || m_step.action == Step::Action::kImport ||
      (m_step.action == Step::Action::kRename && !m_step.subject.text.empty());
  return (mayLackValue || !m_step.value.empty()) && std::ranges::count(m_step.files, "") == 0 &&
         (!m_step.subject.text.empty() || allowsEmptySubject(m_step.action));
}

void StepForm::setValue(const QString& value) { m_value->setText(value); }

void StepForm::addSubject(const QString& label) {
  auto* text = new QLineEdit(clipboardText(m_step.subject.text));
  text->setAccessibleName(label);
  text->setToolTip(tr("A scope includes everything below it"));
  if (allowsEmptySubject(m_step.action)) text->setPlaceholderText(tr("All"));
  // In the order of Subject::By.
  QComboBox* by = makeChoice(tr("Named by"), {tr("by name"), tr("by key"), tr("by pattern")},
                             tr("Match a variable or scope by its name in the tree, by its stored "
                                "key, or by a regular expression"));
  by->setCurrentIndex(static_cast<int>(m_step.subject.by));
  auto* row = makeFlush<QHBoxLayout>();
  row->addWidget(text, 1);
  row->addWidget(by);
  m_layout->addRow(label, row);
  const auto store = [this, text, by] {
    m_step.subject = {text->text().toStdString(), static_cast<Subject::By>(by->currentIndex())};
    Q_EMIT changed();
  };
  connect(text, &QLineEdit::textChanged, this, store);
  connect(by, &QComboBox::currentIndexChanged, this, store);
}

QLineEdit* StepForm::addText(const QString& label, const QString& text, const QStringList& choices,
                             std::function<void(const QString&)> store) {
  auto* line = new QLineEdit;
  QWidget* field = line;
  if (!choices.isEmpty()) {
    QComboBox* choice = makeChoice(label, choices, tr("Choose from the list, or type a value"));
    choice->setLineEdit(line);
    choice->setInsertPolicy(QComboBox::NoInsert);
    choice->setCompleter(nullptr);
    field = choice;
  }
  line->setAccessibleName(label);
  line->setToolTip(toolTipOf({m_spec.explanation}));
  line->setText(text);
  m_layout->addRow(label, field);
  connect(line, &QLineEdit::textChanged, this,
          [this, store = std::move(store)](const QString& typed) {
            store(typed);
            Q_EMIT changed();
          });
  return line;
}

void StepForm::addNumber(const QString& label, const QString& toolTip, int least, int value,
                         std::function<void(int)> store) {
  auto* number = new QSpinBox;
  number->setAccessibleName(label);
  number->setToolTip(toolTip);
  number->setRange(least, INT32_MAX);
  number->setValue(value);
  m_layout->addRow(label, number);
  connect(number, &QSpinBox::valueChanged, this, [this, store = std::move(store)](int chosen) {
    store(chosen);
    Q_EMIT changed();
  });
}

void StepForm::addFlag(const QString& label, const QString& text, const QString& toolTip,
                       bool& flag) {
  auto* box = new QCheckBox(text);
  box->setToolTip(toolTip);
  box->setChecked(flag);
  m_layout->addRow(label, box);
  connect(box, &QCheckBox::toggled, this, [this, &flag](bool isOn) {
    flag = isOn;
    Q_EMIT changed();
  });
}

void StepForm::addFile(const QString& label, size_t number) {
  QLineEdit* line =
      addText(label, fromPath(m_step.files[number]), {}, [this, number](const QString& path) {
        m_step.files[number] = Address(toPath(path)).Absolute().path();
      });
  QAction* browse = line->addAction(themedIcon("folder"), QLineEdit::TrailingPosition);
  browse->setToolTip(tr("Choose a file"));
  connect(browse, &QAction::triggered, this, [this, line, label] {
    const QString path = QFileDialog::getOpenFileName(this, label, line->text(), m_spec.fileFilter);
    if (!path.isEmpty()) line->setText(path);
  });
}

}  // namespace ckptscope::ui
