#include <algorithm>

#include "core/analysis/adam.h"
#include "core/analysis/scan.h"
#include "core/base/parallel.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/model/variable_view.h"
#include "core/tensor/joined.h"
#include "core/tensor/region.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"
#include "tests/support/files.h"
#include "tests/support/gguf_builder.h"

namespace ckptscope::test {
namespace {

using CheckpointPtr = std::shared_ptr<const Checkpoint>;

struct Implementation {
  const char* name;
  std::function<CheckpointPtr(const TempFolder&)> make;
  bool has_values = true;
};

void PrintTo(const Implementation& implementation, std::ostream* out) {
  *out << implementation.name;
}

Implementation Stored(const char* name, const char* fixture) {
  return {name, [fixture](const TempFolder&) { return Open(Fixture(fixture)); }};
}

TensorHandle Noise() { return RandomNormal(LayoutOf(DType::kFloat32, {23, 7}), 1, 5); }

CheckpointPtr GraphWithoutValues(const TempFolder& folder) {
  fs::copy_file(Fixture("tf1_ctr_run/model.ckpt-200.meta"), folder / "alone.meta");
  return Open(folder / "alone.meta");
}

CheckpointPtr NpyArray(const TempFolder& folder) {
  WriteBytes(folder / "a.npy", NpyBytes("'descr': '<f4', 'fortran_order': False, 'shape': (10, 9)",
                                        BytesOf(std::vector<float>(90, 1.5))));
  return Must(OpenArray(folder / "a.npy")).values.checkpoint;
}

CheckpointPtr StackedParts(const TempFolder& folder) {
  BundleBuilder builder;
  builder.AddFloats("a", {20, 2}, std::vector<float>(40, 1)).AddFloats("b", {1, 2}, {2, 3});
  return JoinTensors(Open(builder.Write(folder / "m")),
                     {{.key = "both", .parts = {TensorAt(0), TensorAt(1)}, .is_stacked = true}});
}

CheckpointPtr StoredAndComputed(const TempFolder& /*folder*/) {
  const CheckpointPtr stored = Open(Fixture("tf219_dtypes"));
  return Assemble({{"noise", Noise()},
                   {"strings", {stored, IdOf(*stored, "string/items")}},
                   {"text", Text("words")}});
}

CheckpointPtr AdamUpdate(const TempFolder& /*folder*/) {
  const auto model = OpenModel(Fixture("tf1_ctr_run"));
  const VariableId weight = model->VariableOf(IdOf(model->stored(), "pos_dense/kernel"));
  return Must(EffectiveStep(*model, FindAdamSlots(*model, weight).value(), {}));
}

// What Checkpoint promises, on every class that implements it. Add a row for a new one.
class AnyCheckpoint : public testing::TestWithParam<Implementation> {
 protected:
  TempFolder folder;
  CheckpointPtr checkpoint = GetParam().make(folder);
};

INSTANTIATE_TEST_SUITE_P(
    Classes, AnyCheckpoint,
    testing::Values(
        Stored("BundleWithOddNames", "tf1_odd_names"),
        Stored("BundleWithSlots", "tf1_partial_slots"),
        Stored("BundleWithSlices", "tf1_partitioned"),
        Stored("BundleWithVariants", "tf215_iterator"),
        Stored("BundleOfEveryDType", "tf219_dtypes"), Stored("BundleInShards", "tf219_max_shard"),
        Stored("BundleOfSlicedStrings", "tf219_max_shard_strings"),
        Stored("V1WithSlices", "v1_partitioned"), Stored("V1InShards", "v1_sharded"),
        Stored("V1", "v1_single"), Stored("SafetensorsOfEveryDType", "safetensors/dtypes"),
        Stored("SafetensorsInShards", "safetensors/sharded"), Stored("Keras", "keras/model.keras"),
        Stored("PyTorchViews", "pytorch/views.pt"),
        Stored("PyTorchDistributed", "pytorch/distributed"),
        Stored("FrozenGraph", "frozen/graph.pb"),
        Implementation{"Gguf",
                       [](const TempFolder& home) {
                         return Open(GgufBuilder().AddQ8Ramp("w").Write(home / "m.gguf"));
                       }},
        Implementation{"Valueless", GraphWithoutValues, false}, Implementation{"Npy", NpyArray},
        Implementation{"Joined", StackedParts},
        Implementation{
            "VariablesOfKeyedTables",
            [](const TempFolder&) {
              return VariableView(*OpenModel(Fixture("keyed/broken_slots"))).checkpoint();
            }},
        Implementation{"Assembled", StoredAndComputed},
        Implementation{"Computed", [](const TempFolder&) { return Noise().checkpoint; }},
        Implementation{"Rearranged",
                       [](const TempFolder&) { return Transposed(Noise()).checkpoint; }},
        Implementation{"AdamUpdate", AdamUpdate}),
    testing::PrintToStringParamName());

TEST_P(AnyCheckpoint, ListsAndVerifiesEverything) {
  ASSERT_FALSE(checkpoint->tensors().empty());
  EXPECT_TRUE(checkpoint->problems().empty());
  EXPECT_TRUE(checkpoint->is_listing_complete());
  EXPECT_EQ(checkpoint->Find("no such key"), std::nullopt);
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    EXPECT_EQ(checkpoint->Find(checkpoint->tensors()[i].key), TensorAt(i));
    if (GetParam().has_values) {
      EXPECT_EQ(VerifyTensor(*checkpoint, TensorAt(i), {}), absl::OkStatus());
    }
  }
}

TEST_P(AnyCheckpoint, KeepsSlicesApartAndWithinTheShape) {
  for (const TensorInfo& info : checkpoint->tensors()) {
    ASSERT_TRUE(IsValidShape(info.shape)) << info.key;
    for (size_t i = 0; i < info.slices.size(); ++i) {
      EXPECT_TRUE(FitsIn(info.slices[i], info.shape)) << info.key;
      for (size_t j = 0; j < i; ++j)
        EXPECT_FALSE(Intersect(info.slices[i], info.slices[j])) << info.key;
    }
  }
}

TEST_P(AnyCheckpoint, GivesTheSameValuesInPartsAsWhole) {
  constexpr int64_t kPart = 7;
  for (const TensorInfo& info : checkpoint->tensors()) {
    if (KindOf(info.dtype) == DTypeKind::kOpaque || !GetParam().has_values) continue;
    const int64_t count = ElementCount(info.shape);
    std::vector<std::string> pieced;
    for (int64_t first = 0; first < count; first += kPart) {
      for (const Box& box : BoxesOfRun(info.shape, {first, std::min(kPart, count - first)})) {
        const Region part = Must(ReadRegion(*checkpoint, IdOf(*checkpoint, info.key), box));
        for (int64_t i = 0; i < part.count; ++i)
          pieced.push_back(part.IsStored(i) ? part.Format(i, Precision::kExact) : "-");
      }
    }
    EXPECT_EQ(pieced, ValuesOf(*checkpoint, info.key)) << info.key;
  }
}

TEST_P(AnyCheckpoint, GivesTheSameValuesToEveryThread) {
  for (const TensorInfo& info : checkpoint->tensors()) {
    if (KindOf(info.dtype) == DTypeKind::kOpaque || !GetParam().has_values) continue;
    std::vector<std::vector<std::string>> reads(4);
    ParallelFor(reads.size(), [&](size_t i) { reads[i] = ValuesOf(*checkpoint, info.key); });
    EXPECT_THAT(reads, testing::Each(reads.front())) << info.key;
  }
}

TEST_P(AnyCheckpoint, RefusesToReadPastASlice) {
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    const TensorInfo& info = checkpoint->tensors()[i];
    std::vector<std::byte> element(WidthOf(info.dtype));
    const int64_t end = info.slices.empty() ? 0 : ElementCount(info.slices.front());
    EXPECT_FALSE(checkpoint->ReadElements({TensorAt(i), 0}, end, element).ok());
    EXPECT_FALSE(checkpoint->ReadElements({TensorAt(i), 0}, -1, element).ok());
    EXPECT_FALSE(checkpoint->ReadElements({TensorAt(i), info.slices.size()}, 0, element).ok());
    EXPECT_FALSE(checkpoint->ReadStrings({TensorAt(i), 0}, {end, 1}, 1).ok());
  }
}

TEST_P(AnyCheckpoint, NamesOriginsThatHoldAllItsValues) {
  for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
    int64_t count = 0;
    for (const Origin& origin : checkpoint->OriginsOf(TensorAt(i)))
      count += origin.checkpoint->tensor(origin.tensor).StoredElementCount();
    EXPECT_EQ(count, checkpoint->tensors()[i].StoredElementCount()) << checkpoint->tensors()[i].key;
  }
}

}  // namespace
}  // namespace ckptscope::test
