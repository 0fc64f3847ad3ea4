// A libFuzzer target for each parser, chosen by --target=NAME. Each goes on to use what was parsed,
// since a wrong number often does its harm later. run.sh gathers the seeds.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include <unistd.h>

#include "core/analysis/scan.h"
#include "core/base/parallel.h"
#include "core/compare/history/history_summary.h"
#include "core/compare/history/scalars.h"
#include "core/compare/history/text_logs.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/recipe_file.h"
#include "core/edit/replay.h"
#include "core/findings/findings.h"
#include "core/formats/formats.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/labels/find_labels.h"
#include "core/labels/label_file.h"
#include "core/labels/vocabulary.h"
#include "core/model/format.h"
#include "core/model/locate.h"
#include "core/model/summary.h"
#include "core/model/variable_view.h"
#include "core/summaries/summaries.h"
#include "core/summaries/summary_file.h"
#include "core/tensor/region.h"
#include "core/warmstart/exports.h"
#include "core/warmstart/notices/notices.h"
#include "core/warmstart/plan/plan_file.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;
using enum Step::Action;
using ModelPtr = std::shared_ptr<const Model>;

fs::path scratch;

fs::path FileWith(const char* name, std::string_view bytes) {
  std::ofstream(scratch / name, std::ios::binary) << bytes;
  return scratch / name;
}

ModelPtr Fixture(const char* name) {
  return Model::OpenPath(fs::path(CKPTSCOPE_SOURCE_DIR) / "tests/fixtures" / name).value();
}

// The last element, which is where a wrong size shows.
void Peek(const Checkpoint& checkpoint) {
  for (size_t i = 0; i < checkpoint.tensors().size(); ++i) {
    Box corner;
    for (const int64_t size : checkpoint.tensors()[i].shape)
      corner.push_back({std::max<int64_t>(size - 1, 0), std::min<int64_t>(size, 1)});
    ReadRegion(checkpoint, TensorAt(i), corner).IgnoreError();
  }
}

void Use(const ModelPtr& model) {
  const VariableView view(*model);
  view.MakeTree(*model);
  Summary::Of(*model).Sentence();
  Peek(*view.checkpoint());
  const absl::StatusOr<Revision> revision = Revision::Of(model);
  if (!revision.ok()) return;
  for (const Step& step :
       Recipe{{kStripOptimizer}, {kResetOptimizer}, {kRename, {}, "new"}, {kRepairTables}}) {
    if (const auto edited = Apply(*revision, step); edited.ok()) Peek(edited->model->stored());
  }
}

void UseAndCheck(const Save& save) {
  const absl::StatusOr<ModelPtr> model = Model::Open(save);
  if (!model.ok()) return;
  CheckModel(**model).IgnoreError();
  Use(*model);
}

// The data file, a mark, and the index.
void FuzzBundle(std::string_view bytes) {
  constexpr std::string_view kMark = "<index>";
  const size_t mark = bytes.rfind(kMark);
  if (mark == std::string_view::npos) return;
  FileWith("b.data-00000-of-00001", bytes.substr(0, mark));
  UseAndCheck(
      TensorFlowSave(scratch / "b", {FileWith("b.index", bytes.substr(mark + kMark.size()))}));
}

void FuzzV1(std::string_view bytes) {
  UseAndCheck(TensorFlowSave(scratch / "v1", {FileWith("v1", bytes)}));
}

// The name makes a format try the file, whatever its first bytes.
void FuzzFileNamed(const char* name, std::string_view bytes) {
  if (const auto found = Locate(FileWith(name, bytes)); found.ok())
    UseAndCheck(found->saves.at(found->chosen.value_or(0)));
}

// The checksum is made right, so that changes reach the reader.
void FuzzSummary(std::string_view bytes) {
  stored::Summary summary;
  if (!summary.ParseFromString(std::string(bytes))) return;
  const auto found = Locate(FileWith("a.summary", BytesOfSummary(summary)));
  if (!found.ok()) return;
  UseAndCheck(found->saves.front());
  VerdictOf(Advance({}, found->saves, {}, {}, SourceOfSnapshots({}, {})).value());
}

void FuzzSafetensors(std::string_view bytes) { FuzzFileNamed("a.safetensors", bytes); }

// The same text serves as the index of real shards and as their config.
void FuzzShardIndex(std::string_view bytes) {
  fs::copy(fs::path(CKPTSCOPE_SOURCE_DIR) / "tests/fixtures/safetensors/sharded", scratch,
           fs::copy_options::skip_existing | fs::copy_options::recursive);
  FileWith("config.json", bytes);
  FuzzFileNamed("model.safetensors.index.json", bytes);
}

void FuzzEvents(std::string_view bytes) {
  FileWith("events.out.tfevents.1", bytes);
  RunScalars().Update(std::array{Save{.address = scratch / "m"}});
  ReadCsvLog(FileWith("log.csv", "step," + std::string(bytes)), {}, {}).IgnoreError();
}

void FuzzGraphs(std::string_view bytes) {
  for (const char* name : {"m.meta", "graph.pbtxt", "saved_model.pb"}) {
    const fs::path file = FileWith(name, bytes);
    if (const auto model = Model::Open(SaveOfGraphAlone(file)); model.ok()) Use(*model);
  }
}

// Its checksum would keep a changed one from being parsed as part of a bundle.
void FuzzObjectGraph(std::string_view bytes) {
  static const Revision kBase = Revision::Of(Fixture("tf219_keras3_adam")).value();
  TensorsByKey tensors = kBase.tensors;
  tensors[std::string(kObjectGraphKey)] = Text(std::string(bytes));
  Use(std::make_shared<const Model>(kBase.model->save(), Assemble(tensors),
                                    kBase.model->description().data));
}

void FuzzStateFile(std::string_view bytes) {
  const absl::StatusOr<StateFile> state = ReadStateFile(FileWith("checkpoint", bytes));
  if (state.ok() && !state->listed_names.empty()) StateText(*state);
}

void FuzzNpy(std::string_view bytes) {
  const absl::StatusOr<StoredArray> array = OpenArray(FileWith("a.npy", bytes));
  if (!array.ok()) return;
  const TensorHandle values = array->is_transposed ? Transposed(array->values) : array->values;
  if (!VerifyTensor(*values.checkpoint, values.id, {}).ok()) std::abort();
}

void FuzzLabels(std::string_view bytes) {
  for (const char* name : {"labels.tsv", "labels.csv", "labels.json"})
    ReadLabels(FileWith(name, bytes), 5).IgnoreError();
  if (const auto tokens = ReadCleanVocabulary(scratch / "labels.tsv"); tokens.ok())
    VocabularyText(*tokens);
  FileWith("projector_config.pbtxt", bytes);
  FindProjectorLabels(scratch, {"w"}).IgnoreError();
}

void FuzzRecipe(std::string_view bytes) {
  static const auto kBase =
      std::make_shared<const Revision>(Revision::Of(Fixture("keyed/broken_slots")).value());
  absl::StatusOr<Recipe> recipe = ParseRecipe(bytes, scratch);
  if (!recipe.ok() || recipe->size() > 4) return;
  for (Step& step : *recipe) {
    // A size that is merely asked for is no fault.
    constexpr std::array kTakeSizes = {kResize, kSplit, kPartition, kRepartition};
    if (step.value.size() > 2 && std::ranges::count(kTakeSizes, step.action) > 0) return;
    for (fs::path& file : step.files)
      file = step.action == kRemap ? FileWith("words", "a\nb\nc\n")
                                   : kBase->original->save().address.path();
    Describe(step);
  }
  Peek(Replay{.revision = kBase}.Continued(*recipe, {}).revision->model->stored());
}

void UsePlan(Plan plan) {
  static const auto kSide = std::make_shared<const Side>(Fixture("tf1_partial_slots"));
  plan.sources.resize(1);
  for (Rule& rule : plan.rules) {
    if (rule.subject.find("vocab") != std::string::npos) return;
    rule.source = 0;
    rule.old_vocabulary = rule.new_vocabulary = scratch / "absent";
  }
  VocabularyCache vocabularies;
  const absl::StatusOr<Mapping> mapping = Resolve(std::move(plan), {{kSide}}, vocabularies);
  if (!mapping.ok()) return;
  NoticesOf(*mapping).IgnoreError();
  DraftExport(*mapping, "warm").IgnoreError();
}

void FuzzPlan(std::string_view bytes) {
  if (absl::StatusOr<Plan> plan = ReadPlan(FileWith("plan.json", bytes)); plan.ok())
    UsePlan(*std::move(plan));
}

void FuzzSettings(std::string_view bytes) {
  if (absl::StatusOr<Plan> plan = ReadSettingsAsPlan(FileWith("settings.py", bytes)); plan.ok())
    UsePlan(*std::move(plan));
}

void (*target)(std::string_view) = nullptr;

}  // namespace
}  // namespace ckptscope

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace ckptscope;
  const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"bundle", FuzzBundle},
      {"v1", FuzzV1},
      {"graphs", FuzzGraphs},
      {"objects", FuzzObjectGraph},
      {"state", FuzzStateFile},
      {"npy", FuzzNpy},
      {"labels", FuzzLabels},
      {"recipe", FuzzRecipe},
      {"plan", FuzzPlan},
      {"settings", FuzzSettings},
      {"safetensors", FuzzSafetensors},
      {"shards", FuzzShardIndex},
      {"pytorch", [](std::string_view bytes) { FuzzFileNamed("m.pt", bytes); }},
      {"keras", [](std::string_view bytes) { FuzzFileNamed("m.keras", bytes); }},
      {"gguf", [](std::string_view bytes) { FuzzFileNamed("m.gguf", bytes); }},
      {"summary", FuzzSummary},
      {"frozen", [](std::string_view bytes) { FuzzFileNamed("m.pb", bytes); }},
      {"events", FuzzEvents}};
  constexpr std::string_view kOption = "--target=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    const auto found = argument.starts_with(kOption) ? targets.find(argument.substr(kOption.size()))
                                                     : targets.end();
    if (found != targets.end()) target = found->second;
  }
  std::string name = fs::temp_directory_path() / "ckptscope-fuzz-XXXXXX";
  if (target == nullptr || mkdtemp(name.data()) == nullptr) {
    std::fputs("fuzzer: it needs a --target=NAME, and a temporary folder\n", stderr);
    std::exit(2);
  }
  scratch = name;
  UseFormats(AllFormats());
  SetThreadCount(1);
  std::atexit([] { fs::remove_all(scratch); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  ckptscope::target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
