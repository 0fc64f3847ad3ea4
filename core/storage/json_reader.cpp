#include "core/storage/json_reader.h"

#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/rapidjson.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// A range of a file as RapidJSON reads it. It gives zeros at the end, and after a failure.
class JsonSource {
 public:
  using Ch = char;

  JsonSource(const File& file, ByteRange range, const Work& work)
      : file_(file), work_(work), start_(range.offset), end_(range.end()) {
    Refill();
  }

  Ch Peek() const { return *next_; }
  Ch Take() {
    const Ch taken = *next_;
    if (++next_ >= last_) Refill();
    return taken;
  }
  size_t Tell() const { return start_ + (next_ - buffer_.data()); }
  const absl::Status& status() const { return status_; }

  // The reader names these, but calls them only when it parses in place.
  static Ch* PutBegin() { return nullptr; }
  static void Put(Ch /*letter*/) {}
  static size_t PutEnd(Ch* /*begin*/) { return 0; }

 private:
  void Refill() {
    constexpr int64_t kBufferSize = 64 << 10;
    start_ += std::ssize(buffer_);
    buffer_.resize(std::min(kBufferSize, end_ - start_));
    status_.Update(work_.CheckNotCancelled());
    if (status_.ok()) status_ = file_.ReadAt(start_, std::as_writable_bytes(std::span(buffer_)));
    if (!status_.ok()) buffer_.clear();
    next_ = buffer_.data();
    last_ = next_ + buffer_.size();
  }

  const File& file_;
  const Work& work_;
  int64_t start_;  // Of the buffer.
  int64_t end_;
  std::string buffer_;
  const Ch* next_ = nullptr;
  const Ch* last_ = nullptr;
  absl::Status status_;
};

// Turns RapidJSON's events into visits.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the base holds the defaults.
class JsonWalker : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonWalker> {
 public:
  JsonWalker(const File& file, JsonVisitor visit) : file_(file), visit_(visit) {}

  const absl::Status& status() const { return status_; }

  bool Null() { return Visit(nullptr); }
  bool Bool(bool value) { return Visit(value); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return Visit(std::string_view(text, size));
  }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const char* end = text + size;
    int64_t whole = 0;
    if (const auto [stop, error] = std::from_chars(text, end, whole);
        stop == end && error == std::errc())
      return Visit(whole);
    double number = NAN;
    std::from_chars(text, end, number);
    return Visit(number);
  }
  bool StartObject() { return Visit(JsonObjectStart()) && Enter(); }
  bool StartArray() { return Visit(JsonArrayStart()) && Enter(); }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    path_[depth_ - 1].assign(text, size);
    return true;
  }
  bool EndObject(rapidjson::SizeType /*count*/) { return depth_-- > 0; }
  bool EndArray(rapidjson::SizeType /*count*/) { return depth_-- > 0; }

 private:
  static constexpr size_t kDeepest = 64;

  bool Visit(const JsonValue& value) {
    status_ = visit_(std::span(path_).first(depth_), value);
    return status_.ok();
  }

  bool Enter() {
    if (depth_ < kDeepest) {
      path_[depth_++].clear();
      return true;
    }
    status_ = absl::ResourceExhaustedError(fmt::format(
        "{} nests its JSON more than {} deep, which is the limit", file_.path(), kDeepest));
    return false;
  }

  const File& file_;
  JsonVisitor visit_;
  std::vector<std::string> path_ = std::vector<std::string>(kDeepest);
  size_t depth_ = 0;
  absl::Status status_;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

absl::StatusOr<int64_t> ReadJson(const File& file, ByteRange range, JsonVisitor visit,
                                 const Work& work) {
  JsonSource source(file, range, work);
  JsonWalker walker(file, visit);
  // RapidJSON's own conversion of numbers is inexact, and crashes on extreme exponents.
  constexpr unsigned kFlags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(source, walker);
  CKPT_RETURN_IF_ERROR(source.status());
  CKPT_RETURN_IF_ERROR(walker.status());
  if (!result.IsError()) return static_cast<int64_t>(source.Tell());
  std::string_view why = rapidjson::GetParseError_En(result.Code());
  why.remove_suffix(why.ends_with('.') ? 1 : 0);
  return FaultError(Fault::kDamagedIndex, fmt::format("{} has invalid JSON at byte {}: {}",
                                                      file.path(), result.Offset(), why));
}

absl::Status ReadJsonFile(const Address& address, int64_t max_bytes, JsonVisitor visit,
                          const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::string bytes, ReadWholeFile(address, max_bytes));
  std::string text = DecodeTextFile(std::move(bytes));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  const std::shared_ptr<const File> file = MemoryFile(address.text(), std::move(text));
  CKPT_ASSIGN_OR_RETURN(const int64_t end, ReadJson(*file, {0, file->size()}, visit, work));
  if (end == file->size()) return absl::OkStatus();
  return FaultError(
      Fault::kDamagedIndex,
      fmt::format("{} has more text after its JSON, from byte {}", address.text(), end));
}

absl::StatusOr<std::string> ReplaceJsonStrings(
    const std::string& json, const std::string& name,
    absl::FunctionRef<std::optional<std::string>(const JsonString&)> replace) {
  std::string result;
  size_t copied = 0;
  // The reader has accepted the text up to here, so the next quote opens this string.
  const auto offer = [&](const JsonString& string) {
    const size_t start = json.find('"', copied);
    size_t end = start + 1;
    while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
    const std::optional<std::string> other = replace(string);
    result.append(json, copied, (other ? start : end + 1) - copied)
        .append(other ? JsonQuoted(*other) : "");
    copied = end + 1;
  };
  std::vector<std::string> numbered;
  std::vector<std::optional<int64_t>> counts;  // For each open array, its items so far.
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    numbered.resize(path.size());
    counts.resize(path.size());
    if (!path.empty()) {
      std::optional<int64_t>& count = counts.back();
      if (!count) offer({std::span(numbered).first(path.size() - 1), path.back(), true});
      numbered.back() = count ? std::to_string((*count)++) : path.back();
    }
    if (const auto* text = std::get_if<std::string_view>(&value)) offer({numbered, *text});
    counts.emplace_back();
    if (std::holds_alternative<JsonArrayStart>(value)) counts.back() = 0;
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJson(*MemoryFile(name, json), {0, std::ssize(json)}, visit).status());
  return result.append(json, copied);
}

std::string TextOf(const JsonValue& value) {
  struct Speller {
    std::string operator()(std::nullptr_t) const { return "null"; }
    std::string operator()(bool truth) const { return truth ? "true" : "false"; }
    std::string operator()(int64_t number) const { return std::to_string(number); }
    std::string operator()(double number) const { return FormatExact(number); }
    std::string operator()(std::string_view text) const { return std::string(text); }
    std::string operator()(JsonObjectStart /*start*/) const { return "{…}"; }
    std::string operator()(JsonArrayStart /*start*/) const { return "[…]"; }
  };
  return std::visit(Speller(), value);
}

}  // namespace ckptscope
