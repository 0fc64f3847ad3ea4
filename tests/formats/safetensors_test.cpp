#include "core/analysis/scan.h"
#include "core/model/locate.h"
#include "tests/support/json_output.h"
#include "tests/support/safetensors_builder.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

class Safetensors : public testing::Test {
 protected:
  fs::path FileWith(const std::string& header, const std::string& data = "") const {
    WriteBytes(folder / "a.safetensors", SafetensorsBytes(header, data));
    return folder / "a.safetensors";
  }

  fs::path OneTensor(const std::string& shape, const std::string& offsets) const {
    return FileWith(
        fmt::format(R"({{"w":{{"dtype":"F32","shape":{},"data_offsets":{}}}}})", shape, offsets),
        BytesOf<float>({1, 2}));
  }

  static std::vector<std::string> Unreadable(const Checkpoint& checkpoint) {
    std::vector<std::string> keys;
    for (size_t i = 0; i < checkpoint.tensors().size(); ++i) {
      if (!VerifyTensor(checkpoint, TensorAt(i), {}).ok())
        keys.push_back(checkpoint.tensors()[i].key);
    }
    return keys;
  }

  static std::vector<std::string> KindsOfFindings(const fs::path& path) {
    const nlohmann::json result = CkptJson({"check", path});
    std::vector<std::string> kinds;
    for (const nlohmann::json& finding : result["findings"]) kinds.push_back(finding["kind"]);
    return kinds;
  }

  static std::string PrefixOf(const fs::path& path) { return CkptJson({"ls", path})["prefix"]; }

  std::vector<std::string> KeysInSecondShard() const {
    const nlohmann::json listed = nlohmann::json::parse(ReadBytes(index));
    std::vector<std::string> keys;
    for (const auto& [key, file] : listed["weight_map"].items()) {
      if (file == second_shard.filename().string()) keys.push_back(key);
    }
    return keys;
  }

  TempFolder folder;
  fs::path model = folder.CopyOf(Fixture("safetensors/sharded"), "llama");
  fs::path index = model / "model.safetensors.index.json";
  fs::path second_shard = model / "model-00002-of-00003.safetensors";
};

TEST_F(Safetensors, ReadsEveryDType) {
  const auto all = Open(Fixture("safetensors/dtypes"));
  int powers_of_two = 0;
  for (const TensorInfo& info : all->tensors()) {
    if (info.shape != Shape{2, 3}) continue;
    EXPECT_EQ(DTypeName(info.dtype), info.key);
    if (info.dtype == DType::kBool || info.dtype == DType::kComplex64) continue;
    EXPECT_THAT(ValuesOf(*all, info.key), ElementsAre("1", "2", "4", "8", "16", "32")) << info.key;
    ++powers_of_two;
  }
  EXPECT_EQ(powers_of_two, 17);
  EXPECT_THAT(ValuesOf(*all, "bool"), Each("true"));
  EXPECT_EQ(ValuesOf(*all, "complex64").back(), "32+0j");
  EXPECT_THAT(ValuesOf(*all, "float4_e2m1fn"),
              ElementsAre("0", "0.5", "1", "1.5", "2", "3", "4", "6", "-0", "-0.5", "-1", "-1.5",
                          "-2", "-3", "-4", "-6"));
  EXPECT_THAT(ValuesOf(*all, "scalar"), ElementsAre("0.5"));
  EXPECT_THAT(all->metadata(), ElementsAre(PlainValue{"note", "every dtype"}));
}

TEST_F(Safetensors, ListsWhatItCannotDecode) {
  const auto file = Open(FileWith(R"({"six":{"dtype":"F6_E2M3","shape":[4],"data_offsets":[0,3]},
    "new":{"dtype":"F2","shape":[4],"data_offsets":[3,4]}})",
                                  "abcd"));
  EXPECT_EQ(DTypeName(file->tensor(IdOf(*file, "six")).dtype), "float6_e2m3fn");
  EXPECT_EQ(DTypeName(file->tensor(IdOf(*file, "new")).dtype), "unknown");
  EXPECT_THAT(file->problems(), IsEmpty());
}

TEST_F(Safetensors, AcceptsWhatTheLibraryAccepts) {
  EXPECT_THAT(Open(FileWith("{}"))->tensors(), IsEmpty());
  const auto file = Open(FileWith(R"(  {"\u00e9":{"dtype":"I8","shape":[8],"data_offsets":[0,8]},
    "é":{"extra":{"shape":"x"},"data_offsets":[0,8],"shape":[2],"dtype":"F32"}}   )",
                                  BytesOf<float>({1, 2})));
  EXPECT_THAT(ValuesOf(*file, "é"), ElementsAre("1", "2"));
  EXPECT_EQ(file->tensors().size(), 1);
  EXPECT_THAT(file->problems(), IsEmpty());
}

TEST_F(Safetensors, RefusesAHeaderThatCannotBeTrue) {
  const auto refusal = [](const fs::path& file) { return TryOpen(file).status(); };
  EXPECT_TRUE(refusal(OneTensor("[2]", "[0,8]")).ok());
  EXPECT_THAT(
      refusal(OneTensor("[3]", "[0,8]")),
      AllOf(FailsWith("a.safetensors"), FailsWith("is float32 [3], which is not the 8 bytes")));
  EXPECT_THAT(refusal(OneTensor("[-2]", "[0,8]")),
              FailsWith("\"w\" does not have a list of whole numbers as its shape"));
  EXPECT_THAT(refusal(OneTensor("\"2\"", "[0,8]")), FailsWith("as its shape"));
  EXPECT_THAT(refusal(OneTensor("[[2]]", "[0,8]")), FailsWith("as its shape"));
  EXPECT_THAT(refusal(OneTensor("[4611686018427387904,4]", "[0,8]")),
              FailsWith("impossible shape"));
  EXPECT_THAT(refusal(OneTensor("[2]", "[8,0]")), FailsWith("impossible data_offsets [8, 0]"));
  EXPECT_THAT(refusal(OneTensor("[2]", "[9223372036854775799,9223372036854775807]")),
              FailsWith("impossible data_offsets"));
  EXPECT_THAT(refusal(OneTensor("[2]", "[1000,1008]")), FailsWith("but the file ends at byte"));
  EXPECT_THAT(refusal(OneTensor("[2]", "[0]")), FailsWith("two data_offsets"));
  EXPECT_THAT(refusal(FileWith(R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},
    "b":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}})",
                               "abc")),
              FailsWith(R"("a" and "b" overlap)"));
  EXPECT_THAT(refusal(FileWith(R"({"w":{"dtype")")), FailsWith("invalid JSON at byte 21"));
  EXPECT_THAT(refusal(FileWith(R"({"w":{"x":)" + std::string(100'000, '['))), FailsWith("64 deep"));

  WriteBytes(folder / "a.safetensors", BytesOf<uint64_t>({100'000'001}) + "{}");
  EXPECT_THAT(refusal(folder / "a.safetensors"), FailsWith("the limit is 100 MB"));
}

TEST_F(Safetensors, SaysWhatAWrongDownloadIs) {
  const fs::path file = folder / "a.safetensors";
  WriteBytes(file, "<!DOCTYPE html><title>Sign in</title>");
  EXPECT_THAT(TryOpen(file).status(), FailsWith("is not a safetensors file"));
  WriteBytes(file, R"({"err": {"message": "Access denied"}})");
  EXPECT_THAT(TryOpen(file).status(), FailsWith("is not a safetensors file"));
  WriteBytes(file, "");
  EXPECT_THAT(TryOpen(file).status(), FailsWith("cut short"));
  WriteBytes(file, "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n");
  EXPECT_THAT(TryOpen(file).status(), FailsWith("Git LFS"));
  WriteBytes(model / "model.safetensors", "GGUF and so on");
  EXPECT_THAT(TryOpen(model).status(), FailsWith("is in the GGUF format"));
}

TEST_F(Safetensors, ReadsWhatTheLibraryWouldRefuseAndSaysSo) {
  const std::string header = R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})";
  for (const auto& [padding, data] :
       {std::pair{std::string(), "\7more"}, {std::string(3, '\0'), "\7"}}) {
    const auto file = Open(FileWith(header + padding, data));
    EXPECT_THAT(ValuesOf(*file, "w"), ElementsAre("7"));
    EXPECT_THAT(file->problems(), ElementsAre(FailsWith("the safetensors library refuses it")));
    EXPECT_EQ(Ckpt({"history", folder / "a.safetensors"}).status, 0);
  }
}

TEST_F(Safetensors, ACutFileGivesTheTensorsThatAreWhole) {
  const fs::path file =
      WriteSafetensorsFile(folder / "a.safetensors", {{"a", {1}}, {"b", {2, 3}}, {"c", {4}}});
  fs::resize_file(file, fs::file_size(file) - 5);
  EXPECT_THAT(Unreadable(*Open(file)), ElementsAre("b", "c"));
  EXPECT_THAT(KindsOfFindings(file), ElementsAre("truncated"));
}

TEST_F(Safetensors, ABadShardCostsOnlyItsOwnTensors) {
  const auto expect_only_its_own = [&](const char* kind) {
    const auto opened = Open(model);
    EXPECT_EQ(opened->tensors().size(), 21) << kind;
    EXPECT_EQ(Unreadable(*opened), KeysInSecondShard()) << kind;
    EXPECT_THAT(KindsOfFindings(model), ElementsAre(kind));
    EXPECT_EQ(Ckpt({"export", model, "-o", folder / "out.npz"}).status, 2) << kind;
    const nlohmann::json diff = CkptJson({"diff", Fixture("safetensors/sharded"), model});
    EXPECT_EQ(EntryWith(diff["tensors"], "key", KeysInSecondShard()[0])["status"], "unreadable")
        << kind;
  };
  fs::resize_file(second_shard, 60);
  expect_only_its_own("truncated");
  WriteBytes(second_shard, "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n");
  expect_only_its_own("lfs_pointer");
  WriteSafetensorsFile(second_shard, {});
  expect_only_its_own("damaged_index");
  fs::remove(second_shard);
  expect_only_its_own("missing_shard");
}

TEST_F(Safetensors, ShardsOpenWithoutTheirIndex) {
  const size_t in_second = KeysInSecondShard().size();
  fs::resize_file(index, 100);
  EXPECT_EQ(Open(model)->tensors().size(), 21);
  EXPECT_THAT(Open(model)->problems(), ElementsAre(FailsWith("index.json has invalid JSON")));

  fs::remove(index);
  EXPECT_EQ(Open(model)->tensors().size(), 21);
  fs::remove(second_shard);
  const auto rest = Open(model);
  EXPECT_EQ(rest->tensors().size(), 21 - in_second);
  EXPECT_FALSE(rest->is_listing_complete());
  EXPECT_THAT(rest->problems(),
              ElementsAre(FailsWith("model-00002-of-00003.safetensors is missing")));
}

TEST_F(Safetensors, AnIndexCannotLeadOutOfItsFolder) {
  const fs::path outside = WriteSafetensorsFile(folder / "other.safetensors", {{"w", {1}}});
  for (const std::string& shard : {outside.string(), std::string("../other.safetensors")}) {
    WriteBytes(index, R"({"weight_map": {"w": ")" + shard + "\"}}");
    EXPECT_EQ(Open(model)->Find("w"), std::nullopt);
    EXPECT_THAT(Open(model)->problems(), ElementsAre(FailsWith("not a file in its folder")));
  }
}

TEST_F(Safetensors, ANameInTwoShardsIsReported) {
  WriteSafetensorsFile(folder / "two/m-1-of-2.safetensors", {{"w", {1}}});
  WriteSafetensorsFile(folder / "two/m-2-of-2.safetensors", {{"w", {2}}});
  EXPECT_THAT(ValuesOf(*Open(folder / "two"), "w"), ElementsAre("2"));
  EXPECT_THAT(Open(folder / "two")->problems(), ElementsAre(FailsWith(R"("w" is in both)")));
}

TEST_F(Safetensors, AnyFileOfAModelOpensAllOfIt) {
  for (const fs::path& path : {model, model / "", folder.path(), model / "config.json"})
    EXPECT_EQ(PrefixOf(path), model) << path;
  for (const fs::path& path : {index, second_shard}) {
    EXPECT_EQ(PrefixOf(path), index) << path;
    EXPECT_EQ(Open(path)->tensors().size(), 21) << path;
  }
  fs::copy_file(Fixture("safetensors/dtypes/all.safetensors"), folder / "model.ckpt");
  EXPECT_EQ(Open(folder / "model.ckpt")->format(), "safetensors");
}

TEST_F(Safetensors, TensorFlowComesFirstInAFolderOfBoth) {
  EXPECT_EQ(PrefixOf(model), model);
  EXPECT_EQ(PrefixOf(BundleBuilder().AddFloats("w", {1}, {1}).Write(model / "tf").parent_path()),
            model / "tf");
}

TEST_F(Safetensors, ARunIsOrderedByNumberAndMeansItsLatest) {
  const fs::path run = Fixture("safetensors/run");
  EXPECT_EQ(PrefixOf(run), run / "checkpoint-10");
  const Location earlier = Must(Locate(run / "checkpoint-5"));
  EXPECT_EQ(earlier.saves.size(), 2);
  EXPECT_EQ(earlier.chosen, 0);
  EXPECT_EQ(earlier.NameOf(earlier.saves[0]), "checkpoint-5");

  const fs::path renamed = folder.CopyOf(run);
  fs::rename(renamed / "checkpoint-10", renamed / "checkpoint-2");
  EXPECT_EQ(PrefixOf(renamed), renamed / "checkpoint-2") << "trainer_state.json gives the step";
  WriteSafetensorsFile(renamed / "checkpoint-6/model.safetensors", {});
  EXPECT_EQ(PrefixOf(renamed), renamed / "checkpoint-6") << "steps and names are never mixed";

  WriteSafetensorsFile(folder / "files/step9.safetensors", {{"a.weight", {1}}},
                       R"({"step": "90"})");
  WriteSafetensorsFile(folder / "files/step10.safetensors", {{"a.weight", {NAN}}},
                       R"({"step": "100"})");
  const nlohmann::json saves = CkptJson({"history", folder / "files"})["checkpoints"];
  EXPECT_EQ(saves[0]["global_step"], 90);
  EXPECT_EQ(saves[1]["global_step"], 100);
  EXPECT_THAT(Ckpt({"history", folder / "files"}).out,
              HasSubstr("first bad save is step10.safetensors"));
}

TEST_F(Safetensors, DigitsInAModelsNameMakeNoRun) {
  WriteSafetensorsFile(folder / "kinds/model.fp16.safetensors", {});
  WriteSafetensorsFile(folder / "kinds/model.fp32.safetensors", {});
  EXPECT_EQ(Must(Locate(folder / "kinds")).chosen, std::nullopt);
}

TEST_F(Safetensors, AFinalModelNamesTheRunInsideIt) {
  fs::copy(Fixture("safetensors/run"), model, fs::copy_options::recursive);
  EXPECT_EQ(PrefixOf(model), model);
  EXPECT_THAT(Must(Locate(model)).note, AllOf(HasSubstr("2 saves"), HasSubstr("checkpoint-10")));
}

TEST_F(Safetensors, RolesComeFromNames) {
  const nlohmann::json listed = CkptJson(
      {"ls", WriteSafetensorsFile(folder / "a.safetensors", {{"model.bn.weight", {1}},
                                                             {"model.bn.running_var", {1}},
                                                             {"model.bn.num_batches_tracked", {1}},
                                                             {"ema.bn.weight", {1}},
                                                             {"schema.weight", {1}}})})["tensors"];
  EXPECT_EQ(EntryWith(listed, "key", "model.bn.weight")["role"], "weight");
  EXPECT_EQ(EntryWith(listed, "key", "schema")["role"], "weight");
  EXPECT_EQ(EntryWith(listed, "key", "running_var")["role"], "moving_statistic");
  EXPECT_EQ(EntryWith(listed, "key", "tracked")["role"], "counter");
  EXPECT_EQ(EntryWith(listed, "key", "ema.bn")["slot_of"], "model.bn.weight");
}

TEST_F(Safetensors, TheConfigReadsHoweverItWasSaved) {
  WriteBytes(
      model / "config.json",
      "\xEF\xBB\xBF{\r\n\"eps\": 1e-05, \"rope\": {\"sizes\": [1, 2]}, \"max\": Infinity}\r\n");
  EXPECT_THAT(OpenModel(model)->description().details.at(0).rows,
              ElementsAre(ElementsAre("eps", "1e-05"), ElementsAre("rope.sizes", "1, 2"),
                          ElementsAre("max", "Inf")));
  for (const char* damaged : {"{", "{} junk"}) {
    WriteBytes(model / "config.json", damaged);
    EXPECT_THAT(KindsOfFindings(model), ElementsAre("unreadable_config"));
  }
}

TEST_F(Safetensors, ALongListOfLabelsDoesNotCrowdOutTheConfig) {
  std::string labels;
  for (int i = 0; i < 5000; ++i) labels += fmt::format(R"("{}": "cat",)", i);
  WriteBytes(model / "config.json",
             R"({"id2label": {)" + labels + R"("x": 0}, "tiny": 0.0000000000e-2147483639})");
  const auto rows = OpenModel(model)->description().details.at(0).rows;
  ASSERT_EQ(rows.size(), 102);
  EXPECT_THAT(rows[100], ElementsAre("id2label", "and 4,901 more"));
  EXPECT_THAT(rows[101], ElementsAre("tiny", "0"));
}

TEST_F(Safetensors, AFileThatIsWrittenInPlaceIsNoLongerTrusted) {
  const fs::path file = WriteSafetensorsFile(folder / "a.safetensors", {{"w", {1}}});
  const auto opened = Open(file);
  WriteSafetensorsFile(file, {{"other", {2, 3}}});
  EXPECT_THAT(VerifyTensor(*opened, TensorAt(0), {}),
              FailsWith("was written to after it was opened"));
}

TEST_F(Safetensors, AnExportBesideABrokenCheckpointDoesNotStandInForIt) {
  const fs::path run = folder / "run";
  WriteSafetensorsFile(run / "export.safetensors", {});
  WriteBytes(run / "m.data-00000-of-00001", "values");
  EXPECT_THAT(TryOpen(run).status(), FailsWith("m.index, is missing"));
}

TEST_F(Safetensors, NothingClaimsAChecksum) {
  const fs::path a = WriteSafetensorsFile(folder / "a.safetensors", {{"w", {1}}});
  const fs::path b = WriteSafetensorsFile(folder / "b.safetensors", {{"w", {2}}});
  EXPECT_THAT(Ckpt({"check", a}).out, HasSubstr("no checksums"));
  EXPECT_EQ(CkptJson({"diff", a, b, "--quick"})["tensors"][0]["status"], "unknown");
  EXPECT_EQ(CkptJson({"diff", a, b})["tensors"][0]["status"], "changed");
}

TEST_F(Safetensors, AnExportKeepsEveryBitAndNeverReplacesAShard) {
  const fs::path all = Fixture("safetensors/dtypes");
  ASSERT_EQ(Ckpt({"export", all, "-o", folder / "out.safetensors"}).status, 0);
  EXPECT_THAT(Ckpt({"diff", all, folder / "out.safetensors"}).out,
              HasSubstr("22 variables: 22 identical"));

  const auto before = TreeOf(model);
  EXPECT_THAT(Ckpt({"export", model, "-o", second_shard}).err, HasSubstr("one of the inputs"));
  EXPECT_THAT(Ckpt({"diff", model, model, "-o", model / "config.json"}).err,
              HasSubstr("one of the inputs"));
  EXPECT_EQ(TreeOf(model), before);
}

TEST_F(Safetensors, EveryCommandSavesItAsSafetensors) {
  const std::string out = folder / "out";
  for (std::vector<std::string> words :
       {std::vector<std::string>{"edit", model},
        {"average", model, model},
        {"warm-start", "export", "--source", model, "--as", "checkpoint"}}) {
    words.insert(words.end(), {"-o", out});
    EXPECT_EQ(Ckpt(words).status, 0);
    EXPECT_EQ(OpenModel(out)->format().title, "safetensors");
    EXPECT_EQ(Ckpt({"diff", model, out}).status, 0);
    fs::remove_all(out);
  }
}

TEST(UnreadFormats, AreNamedAndNeverCalledCutShort) {
  using namespace std::string_literals;
  const std::string zip = "PK\x03\x04" + std::string(26, '\0');
  for (const auto& [name, bytes, title] :
       {std::tuple{"model.tflite", "\x1c\0\0\0TFL3 and so on"s, "TensorFlow Lite"},
        {"model.pkl", "\x80\x04}.", "Python pickle"},
        {"model.onnx", "\x08\x07", "ONNX"},
        {"arrays.npz", zip + "a.npy", "NumPy"}}) {
    const TempFolder folder;
    WriteBytes(folder / name, bytes);
    for (const fs::path& path : {folder / name, folder.path()}) {
      EXPECT_THAT(Ckpt({"ls", path}).err,
                  AllOf(HasSubstr(fmt::format("{} is in the {} format", name, title)),
                        Not(HasSubstr("cut short"))));
    }
  }
}

}  // namespace
}  // namespace ckptscope::test
