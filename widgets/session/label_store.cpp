#include "widgets/session/label_store.h"

#include <deque>
#include <mutex>

#include "core/labels/find_labels.h"
#include "core/storage/storage.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/settings_triples.h"

namespace ckptscope::ui {
namespace {

const std::string& weightNameOf(const Model& model, VariableId variable) {
  return model.SubjectOf(model.variable(variable).slot_of.value_or(variable));
}

}  // namespace

struct LabelLoader::Cache {
  struct Item {
    std::tuple<std::filesystem::path, std::string, int64_t> file;  // With its version and the rows.
    // A keyed table's labels are joined to its own ids.
    bool isKeyed = false;
    std::weak_ptr<const Model> model;
    VariableId variable{};
    LabelsPtr labels;
  };

  std::mutex mutex;
  std::deque<Item> recent;
};

LoadedLabels LabelLoader::load(const std::shared_ptr<const Model>& model,
                               VariableId variable) const {
  for (const std::string& owner : {model->save().address.text(), model->save().series}) {
    const auto chosen = m_files.find({owner, weightNameOf(*model, variable)});
    if (chosen == m_files.end()) continue;
    LoadedLabels loaded = loadFile(model, variable, chosen->second);
    loaded.isChosen = true;
    return loaded;
  }
  const auto named = ProjectorFileOf(*model, variable);
  if (!named.ok()) return {.note = errorText(named.status())};
  if (const std::optional<std::filesystem::path>& file = *named)
    return loadFile(model, variable, *file);
  const Rows rows(*model, variable);
  return {.offers = FindLabelFiles(model->save().address.path().parent_path(),
                                   rows.is_keyed() ? std::nullopt : std::optional(rows.count()))};
}

LoadedLabels LabelLoader::loadFile(const std::shared_ptr<const Model>& model, VariableId variable,
                                   const std::filesystem::path& file) const {
  constexpr size_t kMostCached = 3;
  const Rows rows(*model, variable);
  Cache::Item wanted{{file, VersionOf(file), rows.count()}, rows.is_keyed(), model, variable};
  const std::scoped_lock lock(m_cache->mutex);
  for (const Cache::Item& item : m_cache->recent) {
    const bool hasSameIds = item.model.lock() == model && item.variable == variable;
    if (item.file == wanted.file && (hasSameIds || (!item.isKeyed && !wanted.isKeyed)))
      return {item.labels, displayText(item.labels->note)};
  }
  const absl::StatusOr<LabelsPtr> labels = ReadLabelsOf(rows, file);
  if (!labels.ok()) return {.note = errorText(labels.status())};
  wanted.labels = *labels;
  m_cache->recent.push_front(std::move(wanted));
  m_cache->recent.resize(std::min(m_cache->recent.size(), kMostCached));
  return {*labels, displayText((*labels)->note)};
}

LabelStore::LabelStore() { m_loader.m_cache = std::make_shared<LabelLoader::Cache>(); }

void LabelStore::choose(const Model& model, VariableId variable, const std::filesystem::path& file,
                        Reach reach) {
  const LabelLoader::Key ofSave(model.save().address.text(), weightNameOf(model, variable));
  const LabelLoader::Key ofRun(model.save().series, ofSave.second);
  m_loader.m_files.erase(ofSave);
  if (reach == Reach::Run) m_loader.m_files.erase(ofRun);
  if (!file.empty()) m_loader.m_files[reach == Reach::Run ? ofRun : ofSave] = file;
  Q_EMIT labelsChanged();
}

void LabelStore::follow(const Model& model, VariableId variable, std::vector<std::string> ids) {
  m_followed[model.SubjectOf(variable)] = std::move(ids);
}

// Each choice is three items: the run or save, the variable and the file. They are stored as
// percent-encoded text, since they need not be UTF-8.
void LabelStore::restore(const QSettings& settings) {
  for (const auto& [run, variable, file] : readTriples(settings, u"labels"_s))
    m_loader.m_files.try_emplace({run, variable}, file);
}

void LabelStore::save(QSettings& settings) const {
  std::vector<Triple> triples;
  triples.reserve(m_loader.m_files.size());
  for (const auto& [key, file] : m_loader.m_files)
    triples.push_back({key.first, key.second, file.native()});
  writeTriples(settings, u"labels"_s, triples);
}

}  // namespace ckptscope::ui
