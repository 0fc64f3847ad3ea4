#include "core/output/export.h"

#include <nlohmann/json.hpp>
#include <zip.h>

#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

class Exporting : public testing::Test {
 protected:
  absl::StatusOr<ExportReport> ExportAll(const BundleBuilder& builder, const std::string& name,
                                         const Work& work = {}) const {
    const auto model = OpenModel(builder.Write(folder / "in/m"));
    ExportRequest request{.path = folder / name};
    for (size_t i = 0; i < model->stored().tensors().size(); ++i)
      request.tensors.push_back(TensorAt(i));
    return Export(*model, request, work);
  }

  std::map<std::string, std::string> Unzip(const std::string& name) const {
    const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open((folder / name).c_str(), ZIP_CHECKCONS, nullptr), zip_discard);
    std::map<std::string, std::string> members;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
      std::string& bytes = members[zip_get_name(archive.get(), i, 0)];
      bytes.resize(4096);
      const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
          zip_fopen_index(archive.get(), i, 0), zip_fclose);
      bytes.resize(zip_fread(file.get(), bytes.data(), bytes.size()));
    }
    return members;
  }

  TempFolder folder;
};

TEST_F(Exporting, SafetensorsHoldsSlicesInPlaceAndSaysWhatItLacks) {
  BundleBuilder builder;
  builder.AddSlice("w\"", {2, 2}, {{0, 2}, {1, 1}}, {2, 4})
      .AddSlice("w\"", {2, 2}, {{0, 2}, {0, 1}}, {1, 3});
  builder.Add("nibble", DType::kInt4, {1}, "\x0F")
      .AddStrings("text", {}, {"x"})
      .AddSlice("half", {2}, {{0, 1}}, {1});
  const ExportReport report = Must(ExportAll(builder, "out.safetensors"));
  EXPECT_THAT(report.left_out,
              ElementsAre(HasSubstr("not all of its values"), HasSubstr("has no string")));
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("int4 written as int8")));
  const std::string bytes = ReadBytes(folder / "out.safetensors");
  const auto size = static_cast<unsigned char>(bytes[0]);
  EXPECT_EQ(json::parse(bytes.substr(8, size)).at("w\""),
            json({{"dtype", "F32"}, {"shape", {2, 2}}, {"data_offsets", {0, 16}}}));
  EXPECT_EQ(bytes.substr(8 + size), BytesOf<float>({1, 2, 3, 4}) + "\xFF");
}

TEST_F(Exporting, NpyWidensBFloat16) {
  Must(ExportAll(BundleBuilder().Add("b", DType::kBFloat16, {1}, "\xC0\x3F"), "out.npy"));
  const std::string bytes = ReadBytes(folder / "out.npy");
  EXPECT_THAT(bytes, HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }"));
  EXPECT_EQ(bytes.substr(128), BytesOf<float>({1.5}));
  EXPECT_THAT(ExportAll(BundleBuilder().AddFloats("a", {}, {1}).AddFloats("b", {}, {1}), "two.npy")
                  .status(),
              FailsWith("use .npz"));
}

TEST_F(Exporting, NpzNamesStayInsideAndTablesKeepTheirIds) {
  BundleBuilder builder;
  builder.AddFloats("../../etc/x", {}, {1})
      .AddFloats("/root", {}, {2})
      .AddFloats("_/root", {}, {3})
      .AddStrings("s", {2}, {"a", "bcd"});
  builder.AddTable("t/part_0", {5}, 1, {0.5}, {1}).AddTable("t/part_1", {6}, 1, {0.25}, {2});
  Must(ExportAll(builder.Add("t/part_1-keys_filtered", DType::kInt64, {1}, BytesOf<int64_t>({8})),
                 "out.npz"));
  const auto members = Unzip("out.npz");
  EXPECT_THAT(members.at("_../_../etc/x.npy"), EndsWith(BytesOf<float>({1})));
  EXPECT_THAT(members.at("_/root_.npy"), EndsWith(BytesOf<float>({3})));
  EXPECT_THAT(members.at("s.npy"), EndsWith(std::string("a\0\0bcd", 6)));
  EXPECT_THAT(members.at("t-keys.npy"), EndsWith(BytesOf<int64_t>({5, 6})));
  EXPECT_THAT(members.at("t-values.npy"), EndsWith(BytesOf<float>({0.5, 0.25})));
  EXPECT_THAT(members.at("t/part_1-keys_filtered.npy"), EndsWith(BytesOf<int64_t>({8})));
  EXPECT_EQ(members.size(), 8);
}

TEST_F(Exporting, CsvHasIdsAndNoFormulas) {
  Must(ExportAll(BundleBuilder().AddTable("t", {INT64_MAX, -3}, 2, {0.1F, 2, 3, -4}, {0, 0}),
                 "table.csv"));
  EXPECT_EQ(ReadBytes(folder / "table.csv"), "id,0,1\n9223372036854775807,0.1,2\n-3,3,-4\n");
  Must(
      ExportAll(BundleBuilder().AddFloats("=cmd()", {}, {-1}).AddStrings("s", {1}, {" @x,\"y\"\n"}),
                "many.csv"));
  EXPECT_EQ(ReadBytes(folder / "many.csv"),
            "name,row,column,value\n\"'=cmd()\",0,0,-1\n\"s\",0,0,\"' @x,\"\"y\"\"\n\"\n");
}

TEST_F(Exporting, AFailureLeavesTheOldFileAndNothingElse) {
  for (const char* name : {"out/x.safetensors", "out/x.npz", "out/x.npy", "out/x.csv"}) {
    WriteBytes(folder / name, "old");
    EXPECT_EQ(
        FaultOf(ExportAll(BundleBuilder().AddSparse("bad", DType::kFloat32, {9}), name).status()),
        Fault::kChecksum);
    EXPECT_EQ(ReadBytes(folder / name), "old");
  }
  EXPECT_THAT(
      ExportAll(BundleBuilder().AddStrings("s", {}, {std::string(1, '\0')}), "out/x.npz").status(),
      FailsWith("zero byte"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "out"), {}), 4);
  for (const char* name : {"absent/x.npz", "absent/x.csv", "x.h5"}) {
    EXPECT_THAT(ExportAll(BundleBuilder().AddFloats("w", {}, {1}), name).status(), FailsWith(name));
  }
}

}  // namespace
}  // namespace ckptscope::test
