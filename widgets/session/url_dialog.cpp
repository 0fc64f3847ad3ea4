#include "widgets/session/url_dialog.h"

#include <QDialogButtonBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"

namespace ckptscope::ui {
namespace {

constexpr size_t kMostEntriesShown = 2000;

// None if the address is a file, or may be a checkpoint's prefix.
std::optional<absl::StatusOr<std::vector<Entry>>> entriesOf(const Address& address,
                                                            const Work& work) {
  const absl::StatusOr<Entry> entry = Stat(address, work);
  absl::StatusOr<std::vector<Entry>> entries = entry.ok() && entry->kind == Entry::Kind::kFolder
                                                   ? ListFolder(address, work)
                                                   : absl::NotFoundError("");
  if (absl::Status failure = TakeFailureOfJob(); !failure.ok()) return failure;
  if (!entries.ok()) return std::nullopt;
  std::ranges::stable_partition(
      *entries, [](const Entry& each) { return each.kind == Entry::Kind::kFolder; });
  return entries;
}

}  // namespace

UrlDialog::UrlDialog(JobRunner& runner, const Address& start, QWidget* parent)
    : QDialog(parent),
      m_address(new QLineEdit),
      m_up(new QAction(themedIcon("up"), tr("Up"), this)),
      m_message(new MessageBar),
      m_list(new TextTable(tr("Files"))),
      m_job(runner) {
  setWindowTitle(tr("Open URL"));
  setAttribute(Qt::WA_DeleteOnClose);
  m_address->setAccessibleName(tr("Address"));
  m_address->setPlaceholderText(tr("s3://bucket/run"));
  m_up->setToolTip(tr("Show the folder above"));
  m_up->setEnabled(false);
  m_message->setDismissible(false);
  m_list->setColumns({tr("Name"), tr("Size")}, 1);
  m_list->setSelectionMode(QAbstractItemView::SingleSelection);
  m_list->header()->setStretchLastSection(false);
  m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  auto* list = new QPushButton(tr("Show Files"));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
  auto* row = makeFlush<QHBoxLayout>();
  row->addWidget(makeButton(m_up));
  row->addWidget(m_address, 1);
  row->addWidget(list);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(row);
  layout->addWidget(
      makeCaption(tr("s3://bucket/run    gs://bucket/run    hf://org/model    ssh://host/path    "
                     "https://server/path")));
  layout->addWidget(m_message);
  layout->addWidget(m_list, 1);
  layout->addWidget(buttons);
  resize(44 * fontMetrics().height(), 28 * fontMetrics().height());
  m_address->setFocus();

  connect(m_address, &QLineEdit::returnPressed, list, &QPushButton::click);
  connect(m_address, &QLineEdit::textEdited, m_list, &QTreeWidget::clearSelection);
  connect(list, &QPushButton::clicked, this, [this] { browse(typed()); });
  connect(m_up, &QAction::triggered, this, [this] { browse(typed().parent()); });
  connect(m_list, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
    browse(Address(m_entries[m_list->indexOfTopLevelItem(item)].address));
  });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(buttons, &QDialogButtonBox::accepted, this, [this] {
    const QModelIndexList selected = m_list->selectionModel()->selectedRows();
    choose(selected.isEmpty() ? typed() : m_entries[selected.front().row()].address);
  });
  if (start.is_remote()) browse(start);
}

// Return goes into a folder, so it must not also press Open.
void UrlDialog::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
    QDialog::keyPressEvent(event);
}

Address UrlDialog::typed() {
  const Address address = GivenByUser(m_address->text().trimmed().toStdString());
  if (address.is_remote()) return address.name().empty() ? address.parent() : address;
  m_message->showMessage(
      MessageBar::Kind::Error,
      tr("An address starts with s3://, gs://, hf://, ssh://, https:// or http://."));
  return {};
}

void UrlDialog::browse(const Address& address) {
  if (!address.is_remote()) return;
  m_address->setText(fromPath(address.path()));
  m_up->setEnabled(address.parent() != address);
  m_list->clear();
  m_message->showMessage(MessageBar::Kind::Note, tr("Asking %1…").arg(displayText(address.root())));
  m_job.start(
      [address](const Work& work) { return entriesOf(address, work); },
      [this, address](const auto& entries) { entries ? showEntries(*entries) : choose(address); });
}

void UrlDialog::showEntries(const absl::StatusOr<std::vector<Entry>>& entries) {
  m_entries = entries.value_or(std::vector<Entry>());
  m_message->clear();
  if (!entries.ok()) m_message->showMessage(MessageBar::Kind::Error, errorText(entries.status()));
  if (m_entries.size() > kMostEntriesShown) {
    m_message->showMessage(
        MessageBar::Kind::Note,
        tr("These are the first %1 of %2. You can type any name.")
            .arg(countText(kMostEntriesShown), countedText(std::ssize(m_entries), "file")));
    m_entries.resize(kMostEntriesShown);
  }
  for (const Entry& entry : m_entries) {
    const bool isFolder = entry.kind == Entry::Kind::kFolder;
    m_list
        ->addRow({displayText(entry.address.name()),
                  isFolder || entry.version.empty() ? QString() : bytesText(entry.size)})
        ->setIcon(0, themedIcon(isFolder ? "folder" : "file"));
  }
}

void UrlDialog::choose(const Address& address) {
  if (!address.is_remote()) return;
  accept();
  Q_EMIT chosen(address.path());
}

}  // namespace ckptscope::ui
