#include <gmock/gmock.h>

#include "core/edit/recipe_file.h"
#include "core/edit/save_revision.h"
#include "core/model/inventory.h"
#include "core/tensor/elements.h"
#include "core/tensor/float_cast.h"
#include "core/tensor/region.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/edits.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"
#include "tests/support/safetensors_builder.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class EditOtherFormats : public testing::Test {
 protected:
  Result Edit(const fs::path& input, const std::string& name, std::vector<std::string> steps = {}) {
    out = folder / name;
    steps.insert(steps.begin(), {"edit", input, "-o", out});
    return Ckpt(steps);
  }

  void Succeeds(const fs::path& input, const std::string& name,
                std::vector<std::string> steps = {}) {
    const Result result = Edit(input, name, std::move(steps));
    ASSERT_EQ(result.status, 0) << result.err;
    notes = result.err;
  }

  void IsRefused(const fs::path& input, const std::string& name, std::vector<std::string> steps,
                 const std::string& why) {
    const auto before = TreeOf(folder.path());
    const Result result = Edit(input, name, std::move(steps));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(why));
    EXPECT_EQ(TreeOf(folder.path()), before);
  }

  std::map<std::string, nlohmann::json> Listed(const char* field,
                                               const char* list = "tensors") const {
    return FieldByKey(CkptJson({"ls", out})[list], field);
  }
  std::vector<std::string> Values(const std::string& key) const {
    return ValuesOf(*Open(out), key);
  }

  std::vector<std::string> FilesOfOutput() const {
    std::vector<std::string> names;
    for (const fs::path& path : PathsIn(out)) names.push_back(path.filename());
    return names;
  }

  TempFolder folder;
  fs::path out;
  std::string notes;
  fs::path loop = Fixture("pytorch/epoch_1.pt");
  fs::path archive = Fixture("keras/model.keras");
  fs::path llama = Fixture("safetensors/sharded");
};

TEST_F(EditOtherFormats, ACopyListsAndReadsLikeItsOriginal) {
  for (const char* name :
       {"pytorch/epoch_1.pt", "pytorch/legacy.ckpt", "pytorch/module.pth", "pytorch/views.pt",
        "pytorch/foreign.pt", "keras/model.keras", "keras/legacy.h5", "safetensors/sharded",
        "safetensors/dtypes/all.safetensors"}) {
    SCOPED_TRACE(name);
    Succeeds(Fixture(name), fs::path(name).filename());
    EXPECT_EQ(Ckpt({"diff", Fixture(name), out}).status, 0);
    for (const char* list : {"tensors", "values"})
      EXPECT_EQ(CkptJson({"ls", out})[list], CkptJson({"ls", Fixture(name)})[list]);
  }
}

TEST_F(EditOtherFormats, SaysWhenATensorFlowCopyTakesOverTheFolder) {
  Succeeds(loop, "elsewhere", {"--format", "tensorflow"});
  EXPECT_THAT(notes, Not(HasSubstr("The folder now opens")));
  fs::copy_file(loop, folder / "run.pt");
  Succeeds(folder / "run.pt", "beside", {"--format", "tensorflow"});
  EXPECT_THAT(notes, HasSubstr("The folder now opens as this TensorFlow checkpoint"));
}

TEST_F(EditOtherFormats, DroppingAWeightTakesItOutOfItsOptimizerAndSaysThatItsSlotsAreGuessed) {
  Succeeds(loop, "out.pt", {"--drop", "zeta.weight"});
  EXPECT_THAT(notes, HasSubstr("guessed from their order and shapes"));
  const auto values = Listed("value", "values");
  EXPECT_EQ(values.at("optimizer/param_groups/0/params/0"), 1);
  EXPECT_FALSE(values.contains("optimizer/param_groups/0/params/5"));
  EXPECT_FALSE(Listed("shape").contains("optimizer/state/0/step"));
  EXPECT_EQ(Listed("slot_of").at("optimizer/state/2/exp_avg"), "model/alpha.weight");
}

TEST_F(EditOtherFormats, StrippingRemovesTheOptimizersSettingsToo) {
  Succeeds(loop, "out.pt", {"--strip-optimizer"});
  EXPECT_THAT(notes, Not(HasSubstr("guessed")));
  EXPECT_THAT(ReadBytes(out), Not(HasSubstr("param_groups")));
  EXPECT_EQ(Listed("shape").size(), 6);
}

TEST_F(EditOtherFormats, ARenameKeepsSeparatorsAndMovesWholeDicts) {
  Succeeds(
      loop, "out.pt",
      {"--rename", "model/head=model/top", "--rename", "model=net", "--rename", "optimizer=adam"});
  EXPECT_EQ(Listed("slot_of").at("adam/state/4/exp_avg"), "net/top.weight");
  EXPECT_TRUE(Listed("value", "values").contains("adam/param_groups/0/lr"));
  IsRefused(Fixture("pytorch/module.pth"), "module.pt", {"--rename", "head=top"}, "whole module");
}

TEST_F(EditOtherFormats, TiedKeysChangeTogetherAndOtherViewsDoNot) {
  Succeeds(Fixture("pytorch/views.pt"), "out.pt",
           {"--resize", "tied=3", "--fill", "copy:1", "--cast", "plain=float16"});
  EXPECT_EQ(Listed("tied_to").at("tied"), "plain");
  EXPECT_THAT(Values("tied"), ElementsAre("0", "1", "2", "3", "4", "5", "3", "4", "5"));
  EXPECT_EQ(Listed("dtype").at("tied"), "float16");
  EXPECT_THAT(Values("transposed"), ElementsAre("0", "3", "1", "4", "2", "5"));
}

TEST_F(EditOtherFormats, ANumberBesideTheTensorsKeepsItsType) {
  Succeeds(loop, "out.pt", {"--set", "epoch=9", "--set", "optimizer/param_groups/0/lr=1"});
  const std::vector<PlainValue> values = Open(out)->listing().values;
  EXPECT_THAT(values, Contains(PlainValue{"epoch", "9", true, false}));
  EXPECT_THAT(values, Contains(PlainValue{"optimizer/param_groups/0/lr", "1", true, true}));
  IsRefused(loop, "half.pt", {"--set", "epoch=1.5"}, "does not fit");
}

TEST_F(EditOtherFormats, ACastSparesCountersAndUpdatesTheConfiguration) {
  Succeeds(loop, "out.pt", {"--cast", ".=bfloat16"});
  EXPECT_EQ(Listed("dtype").at("optimizer/state/0/step"), "float32");
  Succeeds(llama, "small", {"--cast", ".=bfloat16"});
  std::string config = ReadBytes(llama / "config.json");
  EXPECT_EQ(ReadBytes(out / "config.json"), config.replace(config.find("float32"), 7, "bfloat16"));
}

TEST_F(EditOtherFormats, ACastClampsOnlyOnRequest) {
  const fs::path input =
      WriteSafetensorsFile(folder / "in.safetensors", {{"w", {1e6, -1e6, INFINITY, 2}}});
  IsRefused(input, "out.safetensors", {"--cast", "w=float16"}, "does not fit float16");
  Succeeds(input, "out.safetensors", {"--cast", "w=float16", "--clamp"});
  EXPECT_THAT(Values("w"), ElementsAre("65504", "-65504", "Inf", "2"));
}

TEST(FloatCast, WholeBlocksRoundAsSingleValuesDo) {
  std::vector<uint32_t> bits;
  for (uint64_t code = 0; code <= UINT32_MAX; code += 0x1000)
    bits.insert(bits.end(), {static_cast<uint32_t>(code), static_cast<uint32_t>(code + 1)});
  const std::span<const std::byte> floats = std::as_bytes(std::span(bits));
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    std::vector<double> values(bits.size());
    ToDoubles(DType::kFloat32, floats, values);
    for (double& value : values)
      value = std::isfinite(value) ? std::clamp(value, -LargestFinite(dtype), LargestFinite(dtype))
                                   : value;
    std::vector<std::byte> wanted(2 * bits.size());
    std::vector<std::byte> narrow(wanted.size());
    FromDoubles(dtype, values, wanted);
    EXPECT_EQ(CastToFloats(DType::kFloat32, floats, dtype, narrow, Overflow::kClamps),
              std::nullopt);
    EXPECT_TRUE(narrow == wanted) << DTypeName(dtype);

    std::vector<std::byte> wide(floats.size());
    wanted.resize(wide.size());
    ToDoubles(dtype, narrow, values);
    FromDoubles(DType::kFloat32, values, wanted);
    CastToFloats(dtype, narrow, DType::kFloat32, wide);
    EXPECT_TRUE(wide == wanted) << DTypeName(dtype);
  }
}

TEST_F(EditOtherFormats, ShardsAreCutBySizeAndJoinedAgain) {
  Succeeds(llama, "two", {"--max-shard-size", "4kB", "--format", "pytorch"});
  EXPECT_THAT(FilesOfOutput(),
              ElementsAre("config.json", "pytorch_model-00001-of-00002.bin",
                          "pytorch_model-00002-of-00002.bin", "pytorch_model.bin.index.json"));
  Succeeds(fs::path(out), "one", {"--max-shard-size", "1GB", "--format", "safetensors"});
  EXPECT_THAT(FilesOfOutput(), ElementsAre("config.json", "model.safetensors"));
  EXPECT_EQ(Ckpt({"diff", llama, out}).status, 0);
  Succeeds(llama, "bundle/model", {"--max-shard-size", "4kB", "--format", "tensorflow"});
  EXPECT_TRUE(fs::exists(folder / "bundle/model.data-00001-of-00002"));
  EXPECT_EQ(Ckpt({"diff", llama, out}).status, 0);
  IsRefused(llama, "x", {"--max-shard-size", "big"}, "is not a size");
}

TEST_F(EditOtherFormats, TensorFlowStaysAPrefixUnlessTheFormatIsNamed) {
  Succeeds(Fixture("tf1_ctr_run"), "x.pt");
  EXPECT_TRUE(fs::exists(folder / "x.pt.index"));
  EXPECT_THAT(notes, HasSubstr("The name suggests PyTorch"));
  Succeeds(Fixture("tf1_ctr_run"), "y.pt", {"--format", "pytorch"});
  EXPECT_EQ(Open(out)->format(), "PyTorch zip file");
  IsRefused(Fixture("tf1_ctr_run"), "z.keras", {"--format", "keras"}, "warm start");
}

TEST_F(EditOtherFormats, ADistributedCheckpointBecomesOneFileWithItsOptimizer) {
  IsRefused(Fixture("pytorch/distributed"), "out", {}, "give the output a suffix");
  Succeeds(Fixture("pytorch/distributed"), "out.pt");
  EXPECT_EQ(Listed("role"),
            FieldByKey(CkptJson({"ls", Fixture("pytorch/distributed")})["tensors"], "role"));
}

TEST_F(EditOtherFormats, AFolderWithSavesInsideIsNeverReplaced) {
  const fs::path run = folder.CopyOf(Fixture("safetensors/run"));
  fs::copy(run / "checkpoint-5/model.safetensors", run);
  IsRefused(llama, "run", {"--force"}, "something other than one model's folder");
  IsRefused(run / "checkpoint-5", "run/checkpoint-5/inside", {}, "checkpoint-5");
}

TEST_F(EditOtherFormats, AKerasLayerIsRenamedWhereverItIsNamed) {
  for (const auto& [input, name] :
       {std::pair(archive, "out.keras"), {Fixture("keras/legacy.h5"), "out.h5"}}) {
    IsRefused(input, name, {"--rename", "zeta=alpha"}, "already called");
    Succeeds(input, name, {"--rename", "zeta=body"});
    EXPECT_THAT(ReadBytes(out), Not(HasSubstr("zeta")));
    const auto model = OpenModel(out);
    const Inventory items(model);
    EXPECT_TRUE(items.FindPath("body/kernel/m"));
  }
}

TEST_F(EditOtherFormats, KerasRefusesWhatItCouldNotLoad) {
  IsRefused(archive, "out.keras", {"--drop", "stem"}, "would no longer load");
  IsRefused(archive, "out.h5", {}, "numbered layout");
  IsRefused(archive, "out.keras", {"--split", "zeta/kernel=3"}, "none can be added");
  IsRefused(Fixture("keras/legacy.h5"), "out.h5", {"--cast", "zeta=bfloat16"}, "use float16");
  Succeeds(archive, "out.weights.h5", {"--drop", "stem"});
  EXPECT_EQ(Values("optimizer/vars/2"), ValuesOf(*Open(archive), "optimizer/vars/6"));
}

TEST_F(EditOtherFormats, ADamagedFileIsNotCopied) {
  for (const fs::path& input : {archive, loop}) {
    const fs::path copy = folder / input.filename();
    const Region values =
        Must(ReadRegion(*Open(input), TensorAt(1), WholeBox(Open(input)->tensors()[1].shape)));
    WriteBytes(copy, ReadBytes(input));
    FlipBit(copy,
            static_cast<int64_t>(ReadBytes(input).find(std::string(
                reinterpret_cast<const char*>(values.numbers.data()), values.numbers.size()))));
    IsRefused(copy, "out" + input.extension().string(), {}, "checksum");
  }
}

TEST_F(EditOtherFormats, ACutOffFileIsSavedWithoutWhatItLostOnRequest) {
  const fs::path cut =
      WriteSafetensorsFile(folder / "cut.safetensors", {{"a", {1, 2}}, {"b", {3, 4}}});
  fs::resize_file(cut, fs::file_size(cut) - 1);
  IsRefused(cut, "out.safetensors", {}, "--drop-lost");
  Succeeds(cut, "out.safetensors", {"--drop-lost"});
  EXPECT_THAT(notes, HasSubstr("The copy lacks 1 variable: b."));
  EXPECT_THAT(Values("a"), ElementsAre("1", "2"));

  const std::string whole = ReadBytes(loop);
  WriteBytes(folder / "cut.pt", whole.substr(0, whole.find("data/10")));
  Succeeds(folder / "cut.pt", "out.pt", {"--drop-lost"});
  EXPECT_EQ(Ckpt({"check", out}).status, 0);
  EXPECT_EQ(Values("model/head.weight"), ValuesOf(*Open(loop), "model/head.weight"));
}

TEST_F(EditOtherFormats, ADamagedIndexIsSavedWithoutWhatItLostOnRequest) {
  BundleBuilder builder;
  builder.block_size = 64;
  for (int i = 10; i < 40; ++i)
    builder.AddFloats("weight_" + std::to_string(i), {1}, {static_cast<float>(i)});
  const fs::path prefix = builder.Write(folder / "in");
  FlipBit(folder / "in.index", 300);
  IsRefused(prefix, "new/out", {"--drop", "weight_10"}, "--drop-lost");
  Succeeds(prefix, "new/out", {"--drop-lost"});
  EXPECT_THAT(notes, HasSubstr("A part of the index cannot be read"));
  EXPECT_EQ(Open(out)->tensors().size(), Open(prefix)->tensors().size());
  EXPECT_TRUE(Open(out)->is_listing_complete());
}

TEST_F(EditOtherFormats, ALoraMergesAsPeftMergesIt) {
  for (const std::string adapter : {"plain", "dora"}) {
    Succeeds(Fixture("lora/base.safetensors"), adapter + ".safetensors",
             {"--merge-lora", Fixture("lora/" + adapter)});
    EXPECT_EQ(
        Ckpt({"diff", out, Fixture("lora/" + adapter + ".safetensors"), "--tolerance", "1e-5"})
            .status,
        0);
    EXPECT_EQ(Ckpt({"diff", out, Fixture("lora/base.safetensors"), "--tolerance", "0.1"}).status,
              1);
  }
  IsRefused(llama, "wrong", {"--merge-lora", Fixture("lora/plain")}, "conv.weight");
}

TEST_F(EditOtherFormats, ARecipeHasVersion2OnlyForTheNewSteps) {
  const Recipe recipe = Must(ReadRecipe(Fixture("recipes/version_2.json")));
  const Revision edited = Edited(loop, recipe);
  const Checkpoint& tensors = edited.model->stored();
  EXPECT_EQ(tensors.tensor(IdOf(tensors, "optimizer/state/4/exp_avg")).shape, (Shape{3, 1}));
  EXPECT_EQ(ValuesOf(tensors, "model/head.bias"),
            std::vector(3, ValuesOf(tensors, "model/head.bias").front()));
  for (const Step& step : recipe)
    EXPECT_EQ(nlohmann::json::parse(Must(RecipeText({step}, {})))["recipe_version"], 2);
  EXPECT_EQ(nlohmann::json::parse(
                Must(RecipeText({{Step::Action::kStripOptimizer}}, {})))["recipe_version"],
            1);
}

TEST_F(EditOtherFormats, AnAdapterChangesOnlyItsOwnKeyOfATie) {
  Succeeds(Fixture("ties/tied.pt"), "out.pt",
           {"--merge-lora", Fixture("ties/adapter"), "--set", "model/embed.weight=1"});
  EXPECT_THAT(notes, HasSubstr("was tied to another weight"));
  EXPECT_THAT(ValuesOf(*Open(out), "model/head.weight"), ElementsAre("3", "3"));
  EXPECT_THAT(ValuesOf(*Open(out), "model/embed.weight"), ElementsAre("1", "1"));
}

TEST_F(EditOtherFormats, AnAdapterThatNeedsAnotherBaseSaysSo) {
  const fs::path adapter = folder.CopyOf(Fixture("ties/adapter"));
  WriteBytes(adapter / "adapter_config.json", R"({"layer_replication": [[0, 1]]})");
  IsRefused(Fixture("ties/tied.pt"), "out.pt", {"--merge-lora", adapter}, "layer_replication");
  WriteBytes(adapter / "adapter_config.json", R"({"init_lora_weights": "pissa_niter_4"})");
  Succeeds(Fixture("ties/tied.pt"), "out.pt", {"--merge-lora", adapter});
  EXPECT_THAT(notes, HasSubstr("changes the base's weights"));
}

TEST_F(EditOtherFormats, ATiedWeightKeepsItsSlotsWhileOneKeyIsLeft) {
  for (const auto& [step, subject] : {std::pair("--drop", "embed"), {"--keep", "head"}}) {
    Succeeds(Fixture("ties/tied.pt"), "out.pt", {step, subject, "--force"});
    EXPECT_THAT(FieldByKey(CkptJson({"ls", out})["tensors"], "slot_of"),
                Contains(testing::Pair("optimizer/state/0/exp_avg", "model/head.weight")));
  }
}

TEST_F(EditOtherFormats, ARenameNeitherSplitsAnOptimizerNorHidesANumber) {
  const fs::path input = Fixture("pytorch/epoch_1.pt");
  IsRefused(input, "out.pt", {"--rename", "optimizer=trainer/state"}, "not another scope");
  IsRefused(input, "out.pt", {"--rename", "model=epoch"}, "already holds a number");
  const fs::path model = folder.CopyOf(Fixture("safetensors/sharded"));
  fs::copy(Fixture("ties/untied.pt"), model / "rng_state.pth");
  Succeeds(model, "out", {"--rename", "=wrapper"});
  EXPECT_TRUE(Open(out / "rng_state.pth")->Find("model/head.weight"));
}

TEST_F(EditOtherFormats, KerasVariablesAreNumberedWithoutGaps) {
  const fs::path input = Fixture("keras/model.keras");
  Succeeds(input, "out.weights.h5", {"--drop", "norm/gamma", "--drop", "zeta"});
  EXPECT_EQ(ValuesOf(*Open(out), "layers/batch_normalization/vars/0"),
            ValuesOf(*Open(input), "layers/batch_normalization/vars/1"));
  EXPECT_THAT(notes, HasSubstr("layers/dense_1 keeps its number"));
}

}  // namespace
}  // namespace ckptscope::test
