#include "widgets/edit/destination_dialog.h"

#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLabel>
#include <QMessageBox>

#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

struct OutputKind {
  QString title;
  std::string format;  // Empty if the name decides.
  QString suffix;

  QString filter() const { return u"%1 (*%2)"_s.arg(title, suffix); }
};

bool isOneFile(const Model& model) {
  return model.save().address == model.save().indexes.front() &&
         model.stored().listing().parts.empty();
}

// Empty for a folder, a prefix, or a format that is only read.
std::string ownSuffixOf(const Model& model) {
  const Writer* writer = model.format().writer;
  if (writer == nullptr || writer->takes_prefix) return {};
  const std::string name = model.save().address.name();
  const auto own = std::ranges::find_if(
      writer->suffixes, [&](std::string_view suffix) { return name.ends_with(suffix); });
  if (own != writer->suffixes.end()) return std::string(*own);
  return isOneFile(model) ? model.save().address.path().extension().string() : "";
}

std::vector<OutputKind> outputKindsFor(const Model& original) {
  const Format& own = original.format();
  const bool isFolder = own.path_of != nullptr && !isOneFile(original);
  std::vector<OutputKind> kinds;
  if (own.writer != nullptr)
    kinds.push_back({QFileDialog::tr("%1, like the original").arg(displayText(own.title)),
                     {},
                     displayText(ownSuffixOf(original))});
  for (const Format* format : WritableFormats()) {
    const Writer& writer = *format->writer;
    const QString title = displayText(format->title);
    if (format == &own ? writer.takes_prefix : !writer.takes_other_formats) continue;
    // Where the suffixes stand for different forms, each is offered.
    for (const std::string_view suffix :
         writer.suffixes.first(writer.takes_other_formats ? 1 : writer.suffixes.size() - 1))
      kinds.push_back({title, std::string(writer.name), displayText(suffix)});
    if (isFolder && format != &own && writer.write_file != nullptr)
      kinds.push_back({QFileDialog::tr("%1 folder").arg(title), std::string(writer.name)});
  }
  if (own.writer == nullptr)
    std::ranges::stable_partition(
        kinds, [](const OutputKind& kind) { return kind.suffix == u".safetensors"; });
  return kinds;
}

QComboBox* addShardChoice(QFileDialog& dialog) {
  constexpr std::array<int64_t, 5> kSizes = {100'000'000, 500'000'000, 1'000'000'000, 2'000'000'000,
                                             5'000'000'000};
  QComboBox* choice = makeChoice(QFileDialog::tr("Shards"), {QFileDialog::tr("As in the original")},
                                 QFileDialog::tr("Split the weights into several files"));
  for (const int64_t size : kSizes)
    choice->addItem(QFileDialog::tr("At most %1 each").arg(bytesText(size)), qlonglong{size});
  auto* grid = static_cast<QGridLayout*>(dialog.layout());
  const int row = grid->rowCount();
  grid->addWidget(new QLabel(QFileDialog::tr("Shards:")), row, 0);
  grid->addWidget(choice, row, 1);
  return choice;
}

}  // namespace

std::optional<Destination> askForDestination(QWidget* parent, const QString& title,
                                             const Model& original,
                                             const std::filesystem::path& stem) {
  const std::vector<OutputKind> kinds = outputKindsFor(original);
  QStringList filters;
  for (const OutputKind& kind : kinds) filters << kind.filter();
  QFileDialog dialog(parent, title);
  // The system's own dialog has no room for the shards.
  dialog.setOptions(QFileDialog::DontUseNativeDialog | QFileDialog::DontConfirmOverwrite);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setLabelText(QFileDialog::FileType, QFileDialog::tr("Format:"));
  dialog.setNameFilters(filters);
  dialog.selectFile(fromPath(stem) + kinds.front().suffix);
  const QComboBox* shards = addShardChoice(dialog);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;

  const OutputKind& kind =
      kinds[std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter()))];
  Destination to{.path = toPath(dialog.selectedFiles().value(0)),
                 .format = kind.format,
                 .shard_bytes = shards->currentData().toLongLong()};
  if (!kind.format.empty() && !fromPath(to.path).endsWith(kind.suffix))
    to.path += toPath(kind.suffix);
  return to;
}

bool mayReplaceCheckpoint(QWidget* parent, const QString& title, const absl::Status& refusal) {
  return ask(parent, title, QFileDialog::tr("%1. Replace that checkpoint?").arg(errorText(refusal)),
             QMessageBox::Yes | QMessageBox::No, QMessageBox::No) == QMessageBox::Yes;
}

std::filesystem::path stemOf(const Model& original) {
  if (const Address& address = original.save().address; address.is_remote()) {
    const std::string name = address.name();
    return toPath(QDir::homePath()) / name.substr(0, name.size() - ownSuffixOf(original).size());
  }
  if (const std::optional<Package>& package = original.description().package)
    return absolute(package->folder.path()).lexically_normal();
  const std::filesystem::path& path = original.save().address.path();
  if (original.format().writer == nullptr) return path.parent_path() / path.stem();
  return path.native().substr(0, path.native().size() - ownSuffixOf(original).size());
}

}  // namespace ckptscope::ui
