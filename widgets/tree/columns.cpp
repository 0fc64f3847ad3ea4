#include "widgets/tree/columns.h"

#include <cmath>
#include <vector>

#include <QCoreApplication>

#include "core/base/numbers.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

QString tr(const char* text) { return QCoreApplication::translate("columns", text); }

const Totals& shownTotals(const RowFacts& row) {
  return row.tensor != nullptr ? row.node.own : row.node.totals;
}

const Figures* figuresOf(const RowFacts& row) {
  if (row.statistics == nullptr) return nullptr;
  const std::optional<Figures>& figures = row.statistics->figures;
  return figures ? &*figures : nullptr;
}

DType dtypeOf(const RowFacts& row) {
  return row.tensor != nullptr ? row.tensor->dtype : DType::kFloat64;
}

bool hasNumbers(const RowFacts& row) {
  return row.statistics != nullptr && IsNumeric(dtypeOf(row));
}

QString nameText(const RowFacts& row, Precision precision) {
  const bool isGuess =
      precision == Precision::kRounded && row.meaning != nullptr && row.meaning->is_tie_guessed;
  return isGuess ? tr("%1 (guess)").arg(displayName(row.node.label)) : displayName(row.node.label);
}

QString shapeOrCount(const RowFacts& row, Precision /*precision*/) {
  if (row.tensor != nullptr && row.tensor->is_lost()) return {};
  if (row.tensor != nullptr) return shapeText(row.tensor->shape);
  return row.weights > 0 ? countedText(row.weights, "weight")
                         : countedText(row.node.totals.tensors, "item");
}
double shapeKey(const RowFacts& row) {
  return static_cast<double>(row.tensor != nullptr ? ElementCount(row.tensor->shape)
                                                   : row.node.totals.parameters);
}

QString typeText(const RowFacts& row, Precision /*precision*/) {
  return row.tensor != nullptr ? displayText(row.tensor->TypeName()) : QString();
}
double typeKey(const RowFacts& row) {
  return row.tensor != nullptr ? static_cast<double>(row.tensor->dtype) : NAN;
}

QString sizeText(const RowFacts& row, Precision precision) {
  if (row.tensor != nullptr && row.tensor->is_lost()) return {};
  const int64_t bytes = shownTotals(row).bytes;
  if (precision == Precision::kRounded) return bytesText(bytes);
  if (bytes == row.node.totals.bytes) return countedText(bytes, "byte");
  return tr("%1; %2 including nested items")
      .arg(countedText(bytes, "byte"), bytesText(row.node.totals.bytes));
}
double sizeKey(const RowFacts& row) { return static_cast<double>(shownTotals(row).bytes); }

QString parametersText(const RowFacts& row, Precision precision) {
  const int64_t count = shownTotals(row).parameters;
  return precision == Precision::kExact ? countText(count) : displayText(FormatCompactCount(count));
}
double parametersKey(const RowFacts& row) {
  return static_cast<double>(shownTotals(row).parameters);
}

// The delegate draws the histogram. This text is for cells without a histogram, and for tooltips.
QString spreadText(const RowFacts& row, Precision precision) {
  const Figures* figures = figuresOf(row);
  if (figures == nullptr)
    return hasNumbers(row) && row.statistics->count > 0 ? tr("not finite") : QString();
  const QString min = displayText(row.statistics->FormatMin(dtypeOf(row), precision));
  const std::optional<IntegerRange>& integers = row.statistics->integers;
  if (integers ? integers->min == integers->max : figures->min == figures->max)
    return row.statistics->count > 1 ? tr("all %1").arg(min) : min;
  if (precision == Precision::kRounded) return {};
  return tr("%1 to %2").arg(min, displayText(row.statistics->FormatMax(dtypeOf(row), precision)));
}
double spreadKey(const RowFacts& row) {
  const Figures* figures = figuresOf(row);
  return figures != nullptr ? figures->max - figures->min : NAN;
}

template <double Figures::* Member>
double figureKey(const RowFacts& row) {
  const Figures* figures = figuresOf(row);
  return figures != nullptr ? figures->*Member : NAN;
}
template <double Figures::* Member>
QString figureText(const RowFacts& row, Precision precision) {
  if (figuresOf(row) == nullptr || (Member == &Figures::std && row.statistics->count == 1))
    return {};
  return (precision == Precision::kExact ? exactText : roundedText)(figureKey<Member>(row));
}

template <std::string (Statistics::*Format)(DType, Precision) const>
QString boundText(const RowFacts& row, Precision precision) {
  return hasNumbers(row) ? displayText((row.statistics->*Format)(dtypeOf(row), precision))
                         : QString();
}

QString zerosText(const RowFacts& row, Precision precision) {
  if (!hasNumbers(row)) return {};
  return precision == Precision::kExact
             ? countText(row.statistics->zeros)
             : displayText(FormatShare(row.statistics->zeros, row.statistics->count));
}
double zerosKey(const RowFacts& row) {
  return hasNumbers(row) ? static_cast<double>(row.statistics->zeros) /
                               static_cast<double>(row.statistics->count)
                         : NAN;
}

QString nonFiniteText(const RowFacts& row, Precision /*precision*/) {
  return hasNumbers(row) ? countText(row.statistics->non_finite()) : QString();
}
double nonFiniteKey(const RowFacts& row) {
  return hasNumbers(row) ? static_cast<double>(row.statistics->non_finite()) : NAN;
}

QString roleCell(const RowFacts& row, Precision /*precision*/) {
  return row.meaning != nullptr ? roleText(*row.meaning) : QString();
}
double roleKey(const RowFacts& row) {
  return row.meaning != nullptr ? static_cast<double>(row.meaning->role) : NAN;
}

}  // namespace

QString roleText(const Meaning& meaning) {
  if (meaning.role == Role::kSlot)
    return displayText(meaning.optimizer.str() + " slot " + meaning.slot.str()).trimmed();
  if (meaning.role != Role::kWeight || !meaning.trainable)
    return displayText(RoleTitle(meaning.role));
  return *meaning.trainable ? tr("trainable weight") : tr("frozen weight");
}

std::span<const ColumnSpec> columnSpecs() {
  // clang-format off
  static const std::vector<ColumnSpec> kSpecs = {
    // id, title, tooltip,
    // width, shown at first, number, needs statistics, text, sort key
    {"name", tr("Variable"), tr("Right-click to choose the columns"),
     18, true, false, false, nameText, nullptr},
    {"shape", tr("Shape"), tr("The size of each axis; for a scope, how many weights it has"),
     13, true, false, false, shapeOrCount, shapeKey},
    {"type", tr("Type"), tr("The dtype of the values"),
     9, true, false, false, typeText, typeKey},
    {"size", tr("Size"), tr("Bytes stored; the bar shows the fraction of the whole checkpoint"),
     9, true, true, false, sizeText, sizeKey},
    {"parameters", tr("Params"), tr("Number of stored values"),
     8, false, true, false, parametersText, parametersKey},
    {"spread", tr("Distribution"), tr("Histogram, with outliers clipped; sorts by max − min"),
     10, true, true, true, spreadText, spreadKey},
    {"mean", tr("Mean"), tr("Mean of the finite values"),
     10, false, true, true, figureText<&Figures::mean>, figureKey<&Figures::mean>},
    {"std", tr("Std"),
     tr("Standard deviation of the finite values; the bar shows it from 1e-8 to 100"),
     9, true, true, true, figureText<&Figures::std>, figureKey<&Figures::std>},
    {"min", tr("Min"), tr("Smallest finite value"),
     10, false, true, true, boundText<&Statistics::FormatMin>, figureKey<&Figures::min>},
    {"max", tr("Max"), tr("Largest finite value"),
     10, false, true, true, boundText<&Statistics::FormatMax>, figureKey<&Figures::max>},
    {"l2", tr("L2"), tr("Euclidean norm of the finite values"),
     9, false, true, true, figureText<&Figures::l2>, figureKey<&Figures::l2>},
    {"zeros", tr("Zeros"), tr("Fraction of the values that are zero"),
     7, false, true, true, zerosText, zerosKey},
    {"non_finite", tr("NaN/Inf"), tr("Values that are NaN or infinite"),
     9, false, true, true, nonFiniteText, nonFiniteKey},
    {"role", tr("Role"), tr("The variable's role in the model; hover over its name to see why"),
     15, false, false, false, roleCell, roleKey},
  };
  // clang-format on
  return kSpecs;
}

}  // namespace ckptscope::ui
