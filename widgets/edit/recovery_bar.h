#pragma once

#include <memory>

#include <QLockFile>

#include "widgets/common/message_bar.h"

class QSettings;

namespace ckptscope::ui {

class Session;

// Stores unsaved steps in the settings as they are added, and offers to restore the steps of a
// window that crashed.
class RecoveryBar : public MessageBar {
  Q_OBJECT

 public:
  RecoveryBar(Session& session, QSettings& settings, QWidget* parent);

  // Removes this window's stored steps, once the user no longer needs them.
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
  std::unique_ptr<QLockFile> m_ownLock;  // Tells other windows that this window is running.
  QString m_offeredId;
  QAction* m_restore;
  QAction* m_discard;
};

}  // namespace ckptscope::ui
