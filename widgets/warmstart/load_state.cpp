#include "widgets/warmstart/load_state.h"

#include <QCoreApplication>

#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

LoadState stateOfLoad(const Load& load) {
  if (!load.is_selected) return LoadState::Fresh;
  if (load.conflict != Conflict::kNone) return LoadState::Conflict;
  if (load.IsGuessed()) return LoadState::Guessed;
  return load.IsAdapted() ? LoadState::Transformed : LoadState::Loaded;
}

QColor colorOfState(LoadState state, const Colors& colors) {
  const std::array all = {colors.data, colors.group(2), colors.group(10), colors.error,
                          colors.rule};
  return all.at(static_cast<size_t>(state));
}

QString signOfState(LoadState state) {
  static const std::array kSigns = {QString(), u"~"_s, u"?"_s, u"✕"_s, QString()};
  return kSigns.at(static_cast<size_t>(state));
}

QString titleOfState(LoadState state) {
  constexpr std::array kTitles = {
      QT_TRANSLATE_NOOP("LoadState", "loaded"), QT_TRANSLATE_NOOP("LoadState", "transformed"),
      QT_TRANSLATE_NOOP("LoadState", "guessed"), QT_TRANSLATE_NOOP("LoadState", "in conflict"),
      QT_TRANSLATE_NOOP("LoadState", "fresh")};
  return QCoreApplication::translate("LoadState", kTitles.at(static_cast<size_t>(state)));
}

}  // namespace ckptscope::ui
