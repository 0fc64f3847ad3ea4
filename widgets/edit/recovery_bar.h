#pragma once

#include <memory>

#include <QLockFile>

#include "widgets/common/message_bar.h"

class QSettings;

namespace ckptscope::ui {

class Session;

// Keeps unsaved steps in the settings as they are taken, and offers back those that a window left
// there when it crashed.
class RecoveryBar : public MessageBar {
  Q_OBJECT

 public:
  RecoveryBar(Session& session, QSettings& settings, QWidget* parent);

  // The user has let this window's steps go.
  void forget();

 private:
  std::unique_ptr<QLockFile> lockOf(const QString& id) const;
  void keepSteps();
  void offerNext();
  void restore();
  void dropOffer();

  Session& m_session;
  QSettings& m_settings;
  QString m_ownId;
  std::unique_ptr<QLockFile> m_ownLock;  // Tells other windows that this one lives.
  QString m_offeredId;
  QAction* m_restore;
  QAction* m_discard;
};

}  // namespace ckptscope::ui
