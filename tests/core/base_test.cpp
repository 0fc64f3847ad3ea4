#include <atomic>
#include <cmath>
#include <numeric>
#include <random>

#include "core/base/checksum.h"
#include "core/base/json_writer.h"
#include "core/base/merge_runs.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/patterns/literal_starts.h"
#include "core/base/patterns/pattern.h"
#include "core/base/scatter.h"
#include "core/base/text.h"
#include "core/storage/file_cursor.h"
#include "core/storage/overwrite_check.h"
#include "core/storage/storage.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using namespace std::string_literals;

Checksum CrcOf(std::string_view text) {
  Checksum crc;
  crc.Add(ChecksumKind::kCrc32c, std::as_bytes(std::span(text)));
  return crc;
}

TEST(Checksum, MatchesTheStandardCheckValue) {
  EXPECT_EQ(CrcOf("123456789").value(), 0xE3069283);
  EXPECT_EQ(Masked(CrcOf("123456789")), 0xC78AB0E5);
  EXPECT_EQ(Masked(CrcOf("")), 0xA282EAD8);
}

TEST(Checksum, JoinsAtAnySplit) {
  std::string text(700, '\0');
  std::iota(text.begin(), text.end(), 'a');
  for (size_t split = 0; split <= text.size(); ++split) {
    Checksum joined = CrcOf(text.substr(0, split));
    joined.Append(CrcOf(text.substr(split)));
    ASSERT_EQ(joined.value(), CrcOf(text).value()) << split;
  }
}

TEST(Checksum, OfALongRunIsThatOfItsShortPieces) {
  std::string text(300'000, '\0');
  for (size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>(i * i / 7);
  const auto bytes = std::as_bytes(std::span(text));
  for (const size_t size : {32'767, 32'768, 32'769, 98'304, 262'144, 299'990}) {
    Checksum at_once = CrcOf("start");
    Checksum in_pieces = at_once;
    at_once.Add(ChecksumKind::kCrc32c, bytes.subspan(3, size));
    for (size_t at = 0; at < size; at += 1000)
      in_pieces.Add(ChecksumKind::kCrc32c,
                    bytes.subspan(3 + at, std::min<size_t>(1000, size - at)));
    EXPECT_EQ(at_once.value(), in_pieces.value()) << size;
  }
}

TEST(File, SurvivesDeletionAndReportsTruncation) {
  const TempFolder folder;
  WriteBytes(folder / "kept", "0123456789");
  WriteBytes(folder / "cut", "0123456789");
  const auto kept = Must(OpenFile(folder / "kept"));
  const auto cut = Must(OpenFile(folder / "cut"));
  fs::remove(folder / "kept");
  fs::resize_file(folder / "cut", 4);
  EXPECT_EQ(Must(kept->ReadString({2, 3})), "234");
  EXPECT_EQ(FaultOf(cut->ReadString({2, 6}).status()), Fault::kTruncated);
  EXPECT_EQ(FaultOf(kept->ReadString({2, INT64_MAX}).status()), Fault::kTruncated);
}

TEST(FileCursor, RefusesALengthBeyondItsRangeAndStaysFailed) {
  const auto file = MemoryFile("bytes", "\xAC\x02xyz");
  FileCursor cursor(*file, {0, 5});
  EXPECT_EQ(cursor.ReadVarint(), 300);
  std::string text;
  cursor.AppendTo(text, UINT64_MAX);
  cursor.AppendTo(text, 1);
  EXPECT_EQ(text, "");
  EXPECT_THAT(cursor.status(), FailsWith("bytes is damaged near byte 2"));
}

TEST(Parallel, MergesInOrderAndStopsAtTheFirstError) {
  SetThreadCount(4);
  std::vector<size_t> merged;
  const absl::Status status = ParallelReduce(10'000, [&](size_t item) -> absl::StatusOr<MergeStep> {
    if (item >= 5000) return absl::InternalError(std::to_string(item));
    return [&merged, item] { merged.push_back(item); };
  });
  SetThreadCount(0);
  EXPECT_EQ(MessageOf(status), "5000");
  EXPECT_EQ(merged.size(), 5000);
  EXPECT_TRUE(std::ranges::is_sorted(merged));
}

TEST(Parallel, LoopsNest) {
  std::atomic<size_t> sum = 0;
  ParallelFor(50, [&](size_t) { ParallelFor(100, [&](size_t inner) { sum += inner; }); });
  EXPECT_EQ(sum, 50 * 4950);
}

TEST(Pattern, KnowsLookaheadAndInvalidUtf8) {
  const Pattern pattern = Must(Pattern::Regex("^((?!Adam).)*$"));
  EXPECT_TRUE(Must(pattern.Search("dense/kernel")));
  EXPECT_FALSE(Must(pattern.Search("dense/kernel/Adam_1")));
  EXPECT_TRUE(Must(Must(Pattern::Literal("É[0]", Pattern::Case::kIgnored)).Search("\xFF/é[0]")));
  EXPECT_THAT(Pattern::Regex("a(").status(), FailsWith("a("));
}

TEST(Pattern, GivesUpOnEndlessBacktracking) {
  EXPECT_FALSE(Must(Pattern::Regex("^(a|a?)+$")).Search(std::string(80, 'a') + "!").ok());
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\n\x1B[0m\xFF\0é"s), R"(a\n\x1b[0m\xff\x00é)");
  EXPECT_EQ(Printable("\xE2\x80\xAE"), R"(\u202e)");  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(DisplayWidth("层a"), 3);
  EXPECT_EQ(DisplayWidth("\u304B\u3099🙂"), 4);
}

TEST(Text, SortsNaturally) {
  std::vector<std::string> names = {"layer_10",  "Layer_3", "layer_2/w",
                                    "layer_2-x", "layer_2", "layer_02"};
  std::ranges::sort(names, NaturalLess);
  EXPECT_THAT(names, testing::ElementsAre("layer_02", "layer_2", "layer_2/w", "layer_2-x",
                                          "Layer_3", "layer_10"));
}

TEST(Parallel, HandsALackOfMemoryToTheCaller) {
  const auto fail_once = [](size_t item) -> absl::StatusOr<MergeStep> {
    if (item == 3) throw std::bad_alloc();
    return [] {};
  };
  EXPECT_THROW(ParallelReduce(1000, fail_once).IgnoreError(), std::bad_alloc);
}

TEST(Parallel, HandsAnyExceptionToTheCaller) {
  EXPECT_THROW(ParallelFor(100, [](size_t item) { std::ignore = std::vector<int>(50).at(item); }),
               std::out_of_range);
}

TEST(LiteralStarts, NeverRuleOutAMatch) {
  using Starts = std::vector<std::string>;
  EXPECT_EQ(LiteralStartsOf(R"(a\.b/(c|d)|^ef*)", true), Starts({"a.b/", "e"}));
  EXPECT_EQ(LiteralStartsOf("^ab{0}", false), Starts({"a"}));
  for (const char* expression : {"ab(?i)", "a|.b", "a[(]|b", R"(\dx)", "a?b"})
    EXPECT_EQ(LiteralStartsOf(expression, true), Starts({""})) << expression;
  EXPECT_EQ(LiteralStartsOf("^a|b", false), Starts({""}));
}

TEST(OverwriteCheck, TellsWritingInPlaceFromReplacing) {
  const TempFolder folder;
  const std::vector<fs::path> files = {folder / "replaced", folder / "deleted", folder / "written"};
  for (const fs::path& file : files) {
    WriteBytes(file, "old");
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  const OverwriteCheck check(std::vector<Address>(files.begin(), files.end()));
  WriteBytes(folder / "new", "new");
  fs::rename(folder / "new", files[0]);
  fs::remove(files[1]);
  EXPECT_TRUE(check.CheckNoneSince().ok());
  WriteBytes(files[2], "new");
  EXPECT_THAT(check.CheckNoneSince(), FailsWith("written was written to"));
}

// Each verdict is that of re.match in Python 3.11.
TEST(PythonPatterns, MatchAndFailAsPythonDoes) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"a{,2}b", "aab", "aaab"},
      {"a{2}$", "aa", "aaa"},
      {"a{x", "a{x", "ax"},
      {"(?P<n>a|b)(?P=n)", "bb", "ab"},
      {R"((a|b)\1)", "aa", "ba"},
      {"(?i)dense", "DENSE_1", "a/dense"},
      {"(?i:a)b", "Ab", "AB"},
      {"(?x) a b # c", "ab", "a b"},
      {"a(?#note)b", "ab", "a"},
      {R"(a\Z)", "a", "a\n"},
      {R"(\x41\u00e9\101)", "AéA", "AeA"},
      {"(a)?(?(1)b|c)", "c", "ac"},
      {R"((?a)\w)", "e", "é"},
      {R"(a+?b\b)", "aab/c", "aabc"},
  };
  for (const auto& [expression, matching, other] : cases) {
    const Pattern pattern = Must(Pattern::PythonMatch(expression));
    EXPECT_TRUE(Must(pattern.Search(matching))) << expression;
    EXPECT_FALSE(Must(pattern.Search(other))) << expression;
  }
  for (const char* wrong : {"(?<n>a)", "a)", "[a", R"(\x4)", R"(\q)", R"((a\1))",
                            "(?P<n>a)(?P<n>b)", "(?P=n)", R"(a\)"})
    EXPECT_FALSE(Pattern::PythonMatch(wrong).ok()) << wrong;
}

TEST(Json, EscapesEachOddByteWhereverItIs) {
  for (size_t at = 0; at < 19; ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(19, 'a');
      text[at] = static_cast<char>(byte);
      const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
      ASSERT_EQ(JsonQuoted(text) == '"' + text + '"', is_plain) << byte << " at " << at;
    }
  }
}

TEST(MergeRuns, AgreesWithStableSort) {
  using Item = std::pair<size_t, size_t>;
  const auto less = [](const Item& a, const Item& b) { return a.first < b.first; };
  for (int count = 0; count < 300; ++count) {
    std::mt19937 random(count);
    std::vector<Item> items;
    // From no order at all to long stretches, and with many ties.
    for (size_t value = 0; std::ssize(items) < count; items.emplace_back(value, items.size()))
      value = random() % (1 + (count % 40)) == 0 ? random() % 50 : value + (random() % 2);
    std::vector<Item> wanted = items;
    std::ranges::stable_sort(wanted, less);
    SortByMergingRuns(items, less);
    ASSERT_EQ(items, wanted);
  }
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  EXPECT_EQ(NormalizeTextFile("\xEF\xBB\xBFx\r\ny\r"), "x\ny\n");
  EXPECT_EQ(NormalizeTextFile("\xFF\xFE\xE9\0\r\0\n\0"s), "é\n");
  EXPECT_EQ(NormalizeTextFile("\xFE\xFF\xD8\x3D\xDE\x42"), "🙂");
  EXPECT_EQ(NormalizeTextFile("\xFF\xFE\0\0\xE9\0\0\0"s), "é");
  EXPECT_EQ(NormalizeTextFile("+/v8 caf\xE9"), "+/v8 caf\xE9");
}

TEST(Numbers, FormatForPeople) {
  EXPECT_EQ(FormatRounded(0.0123456), "0.01235");
  EXPECT_EQ(FormatRounded(-HUGE_VAL), "-Inf");
  EXPECT_EQ(FormatExact(0.1F), "0.1");
  EXPECT_EQ(FormatCount(-1234567), "-1,234,567");
  EXPECT_EQ(FormatBytes(999'999), "1 MB");
  EXPECT_EQ(FormatShare(1, 1'000'000), "<0.1%");
  EXPECT_EQ(FormatShare(999'999, 1'000'000), ">99.9%");
}

TEST(ScatterWriter, StoresEverythingInOrderByItsEnd) {
  std::vector<int64_t> places(7);
  {
    ScatterWriter writer;
    for (int64_t value = 0; value < 100; ++value) writer.Store(places[value % 7], value);
  }
  EXPECT_THAT(places, testing::ElementsAre(98, 99, 93, 94, 95, 96, 97));
}

TEST(Checksum, JoinsTheCrc32OfZipFilesToo) {
  Checksum first;
  Checksum second;
  first.Add(ChecksumKind::kCrc32, std::as_bytes(std::span(std::string_view("1234"))));
  second.Add(ChecksumKind::kCrc32, std::as_bytes(std::span(std::string_view("56789"))));
  first.Append(second);
  EXPECT_EQ(first.value(), 0xCBF43926);
}

}  // namespace
}  // namespace ckptscope::test
