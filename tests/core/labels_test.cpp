#include <gmock/gmock.h>

#include "core/base/status.h"
#include "core/labels/find_labels.h"
#include "core/labels/label_file.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Labels, AreTheSameHoweverTheFileWasSaved) {
  using namespace std::string_literals;
  const TempFolder folder;
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"a.txt", "the\né \nword\n"},
           {"a.txt", "\xEF\xBB\xBFthe\r\né \r\nword\r\n\r\n"},
           {"a.txt", "\xFF\xFEt\0h\0e\0\n\0\xE9\0 \0\n\0w\0o\0r\0d\0"s},
           {"a.txt", "Token\nthe\né \nword"},
           {"a.tsv", "the\t90\né \t8\nword\t1\n"},
           {"a.tsv", "index\tword\tcount\n0\tthe\t90\n1\té \t8\n2\tword\t1\n\t\t\n"},
           {"a.txt", "the\né \nword\n  \n"},
           {"a.tsv", "\"the\"\t\"9\"\n\"é \"\t\"8\"\n\"word\"\t\"1\"\n"},
           {"a.csv", "sep=,\n# Exported today\nword,count\nthe,9\né ,8\nword,1\n"},
           {"a.csv", "id;label\n0;\"the\"\n1;\"é \"\n2;word\n"},
       }) {
    WriteBytes(folder / name, text);
    const Labels labels = Must(ReadLabels(folder / name, 3));
    EXPECT_THAT(StringsOf(labels.Tokens()), ElementsAre("the", "é ", "word")) << text;
    EXPECT_EQ(labels.note, "") << text;
    EXPECT_EQ(labels.Find("é"), 1) << text;
  }
}

TEST(Labels, KeepPunctuationAndSayWhenTheCountDiffers) {
  const TempFolder folder;
  WriteBytes(folder / "v.txt", ",\n\"\n \n1,000\n\xC2\x85\n");
  EXPECT_THAT(StringsOf(Must(ReadLabels(folder / "v.txt", 5)).Tokens()),
              ElementsAre(",", "\"", " ", "1,000", "\xC2\x85"));
  EXPECT_THAT(Must(ReadLabels(folder / "v.txt", 9)).note, HasSubstr("5 labels for 9 rows"));
  WriteBytes(folder / "v.txt", "a\nb\nc\nd\ne\n");
  EXPECT_THAT(Must(ReadLabels(folder / "v.txt", 4)).note, HasSubstr("taken for a header"));
  const auto read = [&](const std::string& text) {
    WriteBytes(folder / "v.txt", text);
    return Must(ReadLabels(folder / "v.txt", 3));
  };
  EXPECT_THAT(StringsOf(read("a\nb\nc\n<unk>\n").Tokens()), ElementsAre("a", "b", "c"));
  EXPECT_THAT(StringsOf(read("item\tn\na\t2\nb\t1\n").Tokens()), ElementsAre("a", "b"));
  EXPECT_THAT(StringsOf(read("a 30\nb 20\nc 10\n").Tokens()), ElementsAre("a", "b", "c"));
  EXPECT_THAT(StringsOf(read("class 0\nclass 1\nclass 2\n").Tokens()),
              ElementsAre("class 0", "class 1", "class 2"));
  EXPECT_THAT(read("word\na\nb\n").note, HasSubstr("not a header"));
}

TEST(LabelFiles, DoNotJoinTheLinesBetweenTwoStrayQuotes) {
  const TempFolder folder;
  WriteBytes(folder / "vocab.csv", "\",50\nthe,40\nof,30\n.\",20\na,10\n");
  EXPECT_THAT(StringsOf(Must(ReadLabels(folder / "vocab.csv", 5)).Tokens()),
              testing::ElementsAre("\"", "the", "of", ".\"", "a"));
  WriteBytes(folder / "vocab.csv", "\"Weird Al\" Yankovic,12\n\"a,b\",3\n");
  EXPECT_THAT(StringsOf(Must(ReadLabels(folder / "vocab.csv", 2)).Tokens()),
              testing::ElementsAre("\"Weird Al\" Yankovic", "a,b"));
}

TEST(LabelFiles, KeepAQuotedLineBreakAndALoneQuote) {
  const TempFolder folder;
  WriteBytes(folder / "titles.csv",
             "id,title\n0,\"two\nlines, \"\"quoted\"\"\"\n1,plain\n2, spaced \n");
  EXPECT_THAT(StringsOf(Must(ReadLabels(folder / "titles.csv", 3)).Tokens()),
              testing::ElementsAre("two\nlines, \"quoted\"", "plain", " spaced "));
  WriteBytes(folder / "tokens.csv", "0,a\n1,\"\n2,b\n3,5\" disk\n");
  EXPECT_THAT(StringsOf(Must(ReadLabels(folder / "tokens.csv", 4)).Tokens()),
              testing::ElementsAre("a", "\"", "b", "5\" disk"));
}

class LabelColumns : public testing::Test {
 protected:
  Labels Read(const char* name, const std::string& text, int64_t rows, RowIds ids = {}) const {
    WriteBytes(folder / name, text);
    return Must(ReadLabels(folder / name, rows, ids));
  }

  TempFolder folder;
};

TEST_F(LabelColumns, AreAllKept) {
  const Labels labels = Read("a.csv", "price;title;kind\r\n1,5;Pot;tea\r\nNA;\"Cup; red\"\r\n", 2);
  EXPECT_THAT(labels.titles, ElementsAre("price", "title", "kind"));
  EXPECT_EQ(labels.Of(1), "Cup; red");
  EXPECT_EQ(labels.Cell(0, 2), "tea");
  EXPECT_EQ(labels.Cell(1, 2), "");
  EXPECT_EQ(labels.NumberIn(labels.Cell(0, 0)), 1.5);
  EXPECT_THAT(labels.NumberIn(labels.Cell(1, 0)), testing::Optional(testing::IsNan()));
  EXPECT_EQ(labels.NumberIn("tea"), std::nullopt);
}

TEST_F(LabelColumns, JoinAMatrixByAnIdColumnThatHoldsRowNumbers) {
  const Labels shuffled = Read("a.csv", "item_id,name\n2,c\n0,a\n1,b\n", 3);
  EXPECT_THAT(StringsOf(shuffled.Tokens()), ElementsAre("a", "b", "c"));
  EXPECT_THAT(shuffled.note, HasSubstr("joined by its column \"item_id\""));
  const Labels some = Read("a.csv", "id,name\n3,\"d\nd\"\n1,b\n", 9);
  EXPECT_EQ(some.Of(3), "d\nd");
  EXPECT_EQ(some.Of(0), "");
  EXPECT_THAT(some.note, HasSubstr("matches 2 of 9 rows"));
  // These are the ids of something else.
  EXPECT_THAT(StringsOf(Read("a.csv", "id,name\n3,a\n1,b\n2,c\n", 3).Tokens()),
              ElementsAre("a", "b", "c"));
}

TEST_F(LabelColumns, JoinAKeyedTableByItsIds) {
  const std::vector<int64_t> ids = {-5, (int64_t{1} << 62) + 1, 7};
  EXPECT_THAT(StringsOf(Read("a.tsv", "7\tash\n4611686018427387905\telm\n8\toak\n9\tyew\n10\tfir\n",
                             3, {ids})
                            .Tokens()),
              ElementsAre("", "elm", "ash"));
  EXPECT_THAT(Read("a.txt", "a\nb\nc\n", 3, {ids}).note,
              HasSubstr("no column with the table's ids"));
}

TEST_F(LabelColumns, ComeFromATokenizer) {
  const auto tokens = [&](const std::string& text) {
    return StringsOf(Read("t.json", text, 4).Tokens());
  };
  EXPECT_THAT(tokens(R"({"b": 1, "model": 0, "c": 3})"), ElementsAre("model", "b", "", "c"));
  EXPECT_THAT(
      tokens(R"({"added_tokens": [{"id": 2, "content": "<s>"}, {"content": "</s>", "id": 3}],
                         "model": {"type": "BPE", "vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]}})"),
      ElementsAre("a", "b", "<s>", "</s>"));
  EXPECT_THAT(tokens(R"({"model": {"unk_id": 0, "vocab": [["<unk>", 0], ["x", -1.5]]}})"),
              ElementsAre("<unk>", "x"));
  EXPECT_THAT(Read("t.json", R"({"a": 0})", 4).note, HasSubstr("1 token for 4 rows"));
  WriteBytes(folder / "t.json", "[1, 2]");
  EXPECT_THAT(MessageOf(ReadLabels(folder / "t.json", 4).status()), HasSubstr("t.json is neither"));
}

TEST_F(LabelColumns, AreSearchedInAnyCaseAndSpelling) {
  const Labels labels = Read("a.tsv", "word\tkind\nCAFE\xCC\x81\tx\ntea\tcafé\nmilk\tx\n", 3);
  EXPECT_THAT(labels.Search("afé", Labels::Where::kLabel), ElementsAre(true, false, false));
  EXPECT_THAT(labels.Search("AFÉ", Labels::Where::kAnyColumn), ElementsAre(true, true, false));
}

TEST_F(LabelColumns, AreOfferedIfTheyLieNearbyAndFit) {
  WriteBytes(folder / "run/vocab.txt", "a\nb\nc\n");
  WriteBytes(folder / "run/notes.txt", "a\nb\nc\n");
  WriteBytes(folder / "items.tsv", "title\na\nb\nc");
  WriteBytes(folder / "log.csv", std::string(50, '\n'));
  EXPECT_THAT(FindLabelFiles(folder / "run", 3),
              ElementsAre(folder / "run/vocab.txt", folder / "items.tsv"));
}

}  // namespace
}  // namespace ckptscope::test
