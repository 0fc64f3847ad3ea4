#include <algorithm>
#include <cstdio>
#include <span>

#include <QApplication>
#include <QCommandLineParser>
#include <QSettings>
#include <QTemporaryDir>

#include "app/gui/application.h"
#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "app/gui/screenshot.h"
#include "core/base/process.h"
#include "core/formats/formats.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::ui {
namespace {

constexpr int kFailed = 2;

struct Options {
  bool asks = false;
  std::optional<QString> path;
  std::optional<QString> with;
  std::optional<QString> plan;
  PageId page = PageId::Browse;
  std::optional<QString> select;
  std::optional<QString> tab;
  std::optional<QString> screenshot;
  std::optional<Theme> theme;
};

int fail(const QString& message) {
  std::fprintf(stderr, "ckptscope: %s\n", qUtf8Printable(displayText(message.toStdString())));
  return kFailed;
}

bool hasDisplay() {
  return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                             [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
}

// Checks the raw arguments, because the platform must be chosen before Qt parses them.
bool needsNoDisplay(std::span<char*> arguments) {
  return std::ranges::any_of(arguments, [](std::string_view argument) {
    return argument.starts_with("--screenshot") || argument.starts_with("--help") ||
           argument == "-h" || argument == "--version" || argument == "-v";
  });
}

absl::StatusOr<Options> parseOptions() {
  const auto tr = [](const char* text) { return QCoreApplication::translate("main", text); };
  const QCommandLineOption page(
      u"page"_s, tr("The page to start on: browse, compare, history or warm-start."), u"PAGE"_s);
  const QCommandLineOption with(
      u"with"_s, tr("A second checkpoint: B, a run to overlay, or the target of a warm start."),
      u"PATH"_s);
  const QCommandLineOption plan(u"plan"_s, tr("Open a warm-start plan."), u"FILE"_s);
  const QCommandLineOption select(u"select"_s, tr("Select a tensor or a scope."), u"KEY"_s);
  const QCommandLineOption tab(u"tab"_s, tr("Open the tab with this title."), u"TITLE"_s);
  const QCommandLineOption theme(
      u"theme"_s, tr("The theme for this launch only: system, light or dark."), u"THEME"_s);
  const QCommandLineOption screenshot(
      u"screenshot"_s,
      tr("Wait for the results, save the window as PNG and exit. Needs no display."), u"FILE"_s);
  const QCommandLineOption ask(
      u"ask"_s, tr("Ask before connecting to a server. Copied links have this option."));
  QCommandLineParser parser;
  parser.setApplicationDescription(tr("Browse %1 checkpoints without their framework.")
                                       .arg(displayText(ReadableFormatTitles("and"))));
  parser.addPositionalArgument(
      u"PATH"_s, tr("A checkpoint: any of its files, its prefix, its folder or a run's folder."),
      u"[PATH]"_s);
  const QCommandLineOption help = parser.addHelpOption();
  const QCommandLineOption version = parser.addVersionOption();
  parser.addOptions({page, with, plan, select, tab, theme, ask, screenshot});

  const auto refuse = [&](const QString& why) {
    return absl::InvalidArgumentError((why + tr(" See \"ckptscope --help\".")).toStdString());
  };
  if (!parser.parse(QCoreApplication::arguments())) return refuse(parser.errorText());
  if (parser.isSet(help) || parser.isSet(u"help-all"_s)) parser.showHelp();
  if (parser.isSet(version)) parser.showVersion();
  const QStringList paths = parser.positionalArguments();
  if (paths.size() > 1) return refuse(tr("Give only one PATH."));

  const qsizetype pageByDefault = parser.isSet(with) ? 1 : 0;
  const qsizetype pageNumber =
      parser.isSet(page) ? pageNames().indexOf(parser.value(page)) : pageByDefault;
  if (pageNumber < 0) return refuse(tr("There is no page \"%1\".").arg(parser.value(page)));
  if ((parser.isSet(select) || parser.isSet(with)) && paths.isEmpty())
    return refuse(tr("--select and --with need a PATH."));
  if (parser.isSet(with) && parser.isSet(plan))
    return refuse(tr("--with cannot be used with --plan, since a plan has its own target."));

  Options options{.theme = themeNamed(parser.value(theme))};
  if (parser.isSet(theme) && !options.theme)
    return refuse(tr("There is no theme \"%1\".").arg(parser.value(theme)));
  if (!paths.isEmpty()) options.path = paths.front();
  options.asks = parser.isSet(ask);
  options.page = static_cast<PageId>(pageNumber);
  if (parser.isSet(with)) options.with = parser.value(with);
  if (parser.isSet(plan)) options.plan = parser.value(plan);
  if (parser.isSet(select)) options.select = parser.value(select);
  if (parser.isSet(tab)) options.tab = parser.value(tab);
  if (parser.isSet(screenshot)) options.screenshot = parser.value(screenshot);
  return options;
}

// Returns the argument's raw bytes, since Qt's copy loses any that are not UTF-8.
std::filesystem::path originalOf(const QString& argument, std::span<char*> arguments) {
  const auto found = std::ranges::find(
      arguments, argument, [](const char* bytes) { return QString::fromLocal8Bit(bytes); });
  return found != arguments.end() ? *found : toPath(argument);
}

// Empty without an argument.
std::filesystem::path pathGivenAs(const std::optional<QString>& argument, const Options& options,
                                  std::span<char*> arguments) {
  if (!argument) return {};
  const std::filesystem::path typed = originalOf(*argument, arguments);
  return (options.asks ? Address(typed) : GivenByUser(typed)).Absolute().path();
}

int run(const Application& application, const Options& options, std::span<char*> arguments) {
  // A screenshot neither depends on the user's settings nor changes them.
  std::optional<QTemporaryDir> scratch;
  QSettings settings = options.screenshot ? QSettings(scratch.emplace().filePath(u"settings"_s),
                                                      QSettings::IniFormat)
                                          : QSettings();
  applyTheme(options.theme.value_or(storedTheme(settings)));
  Session session;
  MainWindow window(session, settings);
  QObject::connect(&application, &Application::handlerFailed, &session.runner(),
                   &JobRunner::failed);

  QString error;
  PlanDocument& plan = window.warmStartPage().document();
  const auto keepError = [&](const QString& message) { error = message; };
  QObject::connect(&session, &Session::openFailed, &window, keepError);
  QObject::connect(&plan, &PlanDocument::failed, &window, keepError);
  QObject::connect(&window.comparePage().document(), &CompareDocument::failed, &window, keepError);
  QObject::connect(&window.historyPage(), &HistoryPage::failed, &window, keepError);
  QObject::connect(&session.runner(), &JobRunner::failed, &window,
                   [&](const absl::Status& why) { error = errorText(why); });
  const auto selectOnce = [&] {
    if (options.select && !window.select(options.select->toStdString()))
      error = MainWindow::tr("%1 has no tensor or scope \"%2\"")
                  .arg(displayText(Address(toPath(options.path.value_or(QString()))).text()),
                       *options.select);
    if (options.tab && !window.showTab(*options.tab))
      error = MainWindow::tr("This page has no tab \"%1\"").arg(*options.tab);
    if (!error.isEmpty()) window.showError(error);
  };
  if (options.select || options.tab)
    QObject::connect(&session, &Session::documentChanged, &window, selectOnce,
                     Qt::SingleShotConnection);
  const auto given = [&](const std::optional<QString>& argument) {
    return pathGivenAs(argument, options, arguments);
  };
  // A screenshot has nobody to ask.
  if (options.screenshot) session.setConnectGuard({});
  window.showPage(options.page);
  if (!session.mayConnectTo(
          std::array{given(options.path), given(options.with), given(options.plan)},
          MainWindow::tr("This link")))
    return fail(MainWindow::tr(
        "The link was not opened, since it reads from a server that you have not accepted."));
  if (options.with) {
    const std::filesystem::path other = given(options.with);
    plan.startOver(other);
    window.comparePage().document().setPath(1, other);
    if (options.page == PageId::History) window.historyPage().setOverlay(other);
  }
  if (options.plan) plan.open(given(options.plan));
  if (options.path) session.open(given(options.path));
  if (!options.path && !options.plan && options.page == PageId::Browse) window.resume();
  window.show();
  if (!options.screenshot) return QApplication::exec();

  waitUntilSettled(session.runner());

  const InputFiles inputs =
      filesOf({given(options.path), given(options.with)}, given(options.plan));
  if (const QString unwritten = saveScreenshot(window, *options.screenshot, inputs);
      !unwritten.isEmpty())
    return fail(unwritten);
  return error.isEmpty() ? 0 : fail(error);
}

}  // namespace
}  // namespace ckptscope::ui

int main(int argc, char** argv) {
  using namespace ckptscope::ui;
  using ckptscope::operator""_s;
  ckptscope::PrepareProcess();
  ckptscope::UseFormats(ckptscope::AllFormats());
  if (needsNoDisplay({argv, argv + argc})) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "default.warning=false");  // Silences "plugin does not support".
  }
  if (!hasDisplay())
    return fail(u"there is no display. Use --screenshot FILE.png, or the ckpt command."_s);
  const Application application(argc, argv);
  QGuiApplication::setDesktopFileName(u"ckptscope"_s);
  QCoreApplication::setOrganizationName(u"ckptscope"_s);
  QCoreApplication::setApplicationName(u"ckptscope"_s);
  QCoreApplication::setApplicationVersion(QStringLiteral(CKPTSCOPE_VERSION));
  const auto options = parseOptions();
  if (!options.ok()) return fail(errorText(options.status()));
  try {
    return run(application, *options, {argv, argv + argc});
  } catch (...) {
    return fail(errorText(ckptscope::CaughtException()));
  }
}
