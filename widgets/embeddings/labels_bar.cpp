#include "widgets/embeddings/labels_bar.h"

#include <ranges>

#include <QFileDialog>
#include <QPushButton>

#include "widgets/common/text.h"

namespace ckptscope::ui {

LabelsBar::LabelsBar(QWidget* parent)
    : MessageBar(parent), m_button(new QPushButton(tr("Labels…"))) {
  m_button->setToolTip(tr("Choose a vocabulary, or a CSV or TSV file about the rows"));
  connect(m_button, &QPushButton::clicked, this, [this] {
    const QString path =
        QFileDialog::getOpenFileName(this, tr("Choose a Label File"), fromPath(m_folder));
    if (!path.isEmpty()) Q_EMIT fileChosen(toPath(path));
  });
}

void LabelsBar::showLabels(const LoadedLabels& loaded, const std::filesystem::path& folder) {
  constexpr int kMostOffers = 3;
  m_folder = folder;
  clear();
  for (QAction* offer : std::exchange(m_offers, {})) offer->deleteLater();
  if (!loaded.note.isEmpty()) {
    if (loaded.isChosen) m_offers << addOffer(tr("Forget This File"), {});
    showOffer(Kind::Warning, loaded.note, m_offers);
  } else if (!loaded.labels && !loaded.offers.empty()) {
    for (const std::filesystem::path& file : loaded.offers | std::views::take(kMostOffers))
      m_offers << addOffer(tr("Use %1").arg(displayText(file.filename().native())), file);
    showOffer(Kind::Note, tr("A file nearby may have labels for these rows."), m_offers);
  }
}

QAction* LabelsBar::addOffer(const QString& text, const std::filesystem::path& file) {
  auto* offer = new QAction(withoutMnemonics(text), this);
  offer->setToolTip(toolTipOf({file.empty() ? text : displayText(file.native())}));
  connect(offer, &QAction::triggered, this, [this, file] { Q_EMIT fileChosen(file); });
  return offer;
}

}  // namespace ckptscope::ui
