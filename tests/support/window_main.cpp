#include <gtest/gtest.h>

#include <QApplication>

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  testing::InitGoogleTest(&argc, argv);
  const QApplication application(argc, argv);
  // Qt reports a broken model, layout or connection only as a warning.
  qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
    const bool isAboutPlatform =
        message.startsWith(u"This plugin does not support") || message.contains(u"XDG_RUNTIME_DIR");
    if (type != QtDebugMsg && type != QtInfoMsg && !isAboutPlatform)
      ADD_FAILURE() << message.toStdString();
  });
  return RUN_ALL_TESTS();
}
