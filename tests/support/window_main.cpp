#include <absl/debugging/failure_signal_handler.h>
#include <absl/debugging/symbolize.h>
#include <gtest/gtest.h>

#include <QApplication>

#include "app/gui/application.h"

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  testing::InitGoogleTest(&argc, argv);
  absl::InitializeSymbolizer(argv[0]);
#ifndef __SANITIZE_ADDRESS__
  // A crash prints a backtrace. ASan prints a better one.
  absl::InstallFailureSignalHandler({});
#endif
  const ckptscope::ui::Application application(argc, argv);
  QObject::connect(&application, &ckptscope::ui::Application::handlerFailed,
                   [](const absl::Status& why) { ADD_FAILURE() << why; });
  // Qt reports a broken model, layout or connection only as a warning.
  qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
    const bool isAboutPlatform = message.startsWith(u"This plugin does not support") ||
                                 message.contains(u"XDG_RUNTIME_DIR") ||
                                 message.contains(u"OpenType support missing");
    if (type != QtDebugMsg && type != QtInfoMsg && !isAboutPlatform)
      ADD_FAILURE() << message.toStdString();
  });
  return RUN_ALL_TESTS();
}
