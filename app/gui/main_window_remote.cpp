// What MainWindow asks before it connects or downloads.

#include "app/gui/main_window.h"
#include "widgets/browse/browse_page.h"
#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/compare/compare_page.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/url_dialog.h"

namespace ckptscope::ui {

void MainWindow::connectRemote() {
  m_download->setObjectName(u"download"_s);
  m_download->setDismissible(false);
  m_session.setConnectGuard([this](const QString& question) {
    return ask(this, tr("Connect to a Server"), question, QMessageBox::Yes | QMessageBox::No,
               QMessageBox::No) == QMessageBox::Yes;
  });
  connect(m_acceptDownload, &QAction::triggered, this, [this] { currentPage().acceptDownload(); });
  connect(&m_session, &Session::documentChanged, this, &MainWindow::showDownload);
  connect(&m_session.statistics(), &StatisticsStore::stateChanged, this, &MainWindow::showDownload);
  connect(&m_session.statistics(), &StatisticsStore::arrived, this, &MainWindow::showDownload);
  connect(&m_compare->document(), &CompareDocument::changed, this, &MainWindow::showDownload);
  connect(m_history, &HistoryPage::runsChanged, this, &MainWindow::showDownload);
}

void MainWindow::showDownload() {
  const std::optional<Page::Download> download = currentPage().pendingDownload();
  if (!download) {
    m_download->clear();
  } else if (download->explanation != m_download->text()) {
    m_acceptDownload->setText(download->action);
    m_download->showOffer(MessageBar::Kind::Note, download->explanation, {m_acceptDownload});
  }
}

void MainWindow::askForUrl() {
  auto* dialog = new UrlDialog(m_session.runner(), m_session.location().folder, this);
  connect(dialog, &UrlDialog::chosen, this,
          [this](const std::filesystem::path& address) { m_session.open(address); });
  dialog->open();
}

}  // namespace ckptscope::ui
