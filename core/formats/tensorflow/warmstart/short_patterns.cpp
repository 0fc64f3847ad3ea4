#include "core/formats/tensorflow/warmstart/short_patterns.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/patterns/python_regex.h"

namespace ckptscope {
namespace {

constexpr std::string_view kAnyPart = R"((/part_\d+)?)";
constexpr size_t kMostExceptions = 4;
constexpr size_t kMostParts = 12;
// A pattern with no scope would also select variables that the program has but the files do not
// show, so use one only for at least this many top-level members.
constexpr size_t kTooManyForScopes = 8;

// A variable of the program: one graph name, or all the names that differ only in their partition.
struct NameEntry {
  std::string name;  // Without its partition mark and ":0".
  std::string exact;
  std::vector<std::string> graph_names;
  bool is_wanted = false;
  bool is_slot = false;
};

using EntrySpan = std::span<const NameEntry>;

// Finds "/part_N" as a whole component of `name`.
std::optional<Extent> FindPartMark(std::string_view name) {
  constexpr std::string_view kMark = "/part_";
  for (size_t at = name.rfind(kMark); at != std::string_view::npos;
       at = at == 0 ? std::string_view::npos : name.rfind(kMark, at - 1)) {
    const size_t end =
        std::min(name.find_first_not_of("0123456789", at + kMark.size()), name.size());
    if (end > at + kMark.size() && (end == name.size() || name[end] == '/' || name[end] == ':'))
      return Extent{static_cast<int64_t>(at), static_cast<int64_t>(end - at)};
  }
  return std::nullopt;
}

NameEntry EntryOf(std::string_view graph_name, std::optional<Extent> mark) {
  const std::string_view name =
      graph_name.substr(0, graph_name.size() - (graph_name.ends_with(":0") ? 2 : 0));
  if (!mark) return {std::string(name), EscapeRegex(name)};
  const std::string_view front = name.substr(0, mark->start);
  const std::string_view back = name.substr(mark->end());
  return {fmt::format("{}{}", front, back),
          fmt::format("{}{}{}", EscapeRegex(front), kAnyPart, EscapeRegex(back))};
}

NameEntry EntryOf(const Side& target, size_t number) {
  const Item& item = target[number];
  const GraphName& first = target.GraphNamesOf(number).front();
  const bool is_whole = item.table != nullptr ||
                        (first.part && target.GraphNamesOf(number).size() > 1) ||
                        (first.part && *first.part == WholeBox(item.shape));
  std::optional<Extent> mark = is_whole ? FindPartMark(first.name) : std::nullopt;
  // A variable with one partition, as Estimators make, is stored like an unpartitioned variable.
  const std::string& weight = target.DefaultKeyOf(item.weight.value_or(number));
  if (!mark && !target.knows_graph_names() && !item.shape.empty() && first.name.starts_with(weight))
    mark = Extent{std::ssize(weight), 0};
  return EntryOf(first.name, mark);
}

// Returns the entries sorted by name, with each scope's members together.
std::vector<NameEntry> EntriesOf(const Mapping& mapping, std::span<const size_t> wanted) {
  const Side& target = mapping.target();
  std::vector<NameEntry> entries;
  for (size_t i = 0; i < target.size(); ++i) {
    const auto names = target.GraphNamesOf(i);
    const std::vector<size_t>& parts = mapping.loads[i].parts;
    const bool is_wanted = std::ranges::binary_search(wanted, i);
    for (size_t part = 0; part < names.size(); ++part) {
      if (part == 0 || !parts.empty()) {
        entries.push_back(parts.empty() ? EntryOf(target, i)
                                        : EntryOf(names[part].name, std::nullopt));
        entries.back().is_wanted =
            is_wanted && (parts.empty() || std::ranges::binary_search(parts, part));
        entries.back().is_slot = target[i].weight.has_value();
      }
      // DeepRec counts its tables among the global variables.
      entries.back().graph_names.push_back(names[part].name +
                                           (target[i].table != nullptr ? ":0" : ""));
    }
  }
  for (const std::string& name : target.unsaved_names())
    entries.emplace_back(EntryOf(name, std::nullopt)).graph_names = {name};
  const auto slash_first = [](char c) { return c == '/' ? -1 : static_cast<unsigned char>(c); };
  std::ranges::sort(entries, [&](const NameEntry& a, const NameEntry& b) {
    return std::ranges::lexicographical_compare(a.name, b.name, {}, slash_first, slash_first);
  });
  return entries;
}

struct Scope {
  std::string_view name;  // Empty at the top.
  EntrySpan entries;

  // A variable's own scope holds its slots.
  bool IsVariable() const { return entries.front().name == name; }
  std::string Prefix() const {
    if (name.empty()) return {};
    return EscapeRegex(name) + (IsVariable() ? "[:/]" : "/");
  }

  std::vector<Scope> Children() const {
    std::vector<Scope> children;
    for (EntrySpan rest = entries; !rest.empty();) {
      const std::string_view first = rest.front().name;
      const std::string_view child = first.substr(0, first.find('/', name.size() + 1));
      const size_t count =
          child == name ? 1 : std::ranges::find_if_not(rest, [&](const NameEntry& entry) {
                                return IsInScope(entry.name, child);
                              }) - rest.begin();
      if (child != name) children.push_back({child, rest.first(count)});
      rest = rest.subspan(count);
    }
    return children;
  }
};

bool WantsAny(EntrySpan entries) { return std::ranges::any_of(entries, &NameEntry::is_wanted); }

bool SelectsExactly(const std::string& expression, EntrySpan entries,
                    const NameEntry* only = nullptr) {
  const absl::StatusOr<Pattern> pattern = Pattern::PythonMatch(expression);
  return pattern.ok() && std::ranges::all_of(entries, [&](const NameEntry& entry) {
           return std::ranges::all_of(entry.graph_names, [&](const std::string& name) {
             const bool is_wanted = only != nullptr ? &entry == only : entry.is_wanted;
             return pattern->Search(name).value_or(!is_wanted) == is_wanted;
           });
         });
}

// Returns the last components, such as "Adam_1", that only unwanted slots have.
std::set<std::string_view> UnwantedEndings(EntrySpan entries) {
  std::set<std::string_view> endings;
  for (const NameEntry& entry : entries) {
    if (entry.is_slot && !entry.is_wanted) endings.insert(LastPart(entry.name));
  }
  for (const NameEntry& entry : entries) {
    if (entry.is_wanted) endings.erase(LastPart(entry.name));
  }
  return endings;
}

// Returns the widest scopes within `top` that hold nothing wanted, or nullopt if there are too
// many.
std::optional<std::vector<std::string>> ExceptionsIn(const Scope& top,
                                                     const std::set<std::string_view>& endings) {
  std::vector<std::string> exceptions;
  std::vector<Scope> waiting = top.Children();
  for (size_t next = 0; next < waiting.size(); ++next) {
    const Scope scope = waiting[next];
    if (std::ranges::all_of(scope.entries, [&](const NameEntry& entry) {
          return entry.is_wanted || endings.contains(LastPart(entry.name));
        }))
      continue;
    if (WantsAny(scope.entries)) {
      std::ranges::copy(scope.Children(), std::back_inserter(waiting));
      continue;
    }
    exceptions.push_back(
        scope.Prefix().substr(top.name.empty() ? 0 : EscapeRegex(top.name).size() + 1));
    if (exceptions.size() > kMostExceptions) return std::nullopt;
  }
  return exceptions;
}

std::string Alternatives(const std::set<std::string_view>& parts) {
  std::vector<std::string> escaped(parts.size());
  std::ranges::transform(parts, escaped.begin(), EscapeRegex);
  return fmt::format(fmt::runtime(parts.size() > 1 ? "({})" : "{}"), fmt::join(escaped, "|"));
}

// Returns a few name components, such as "norm" in every block, that occur in all the unwanted
// names and in no wanted name. Returns nullopt if there is no such small set.
std::optional<std::set<std::string_view>> UnwantedParts(const Scope& scope,
                                                        const std::set<std::string_view>& endings) {
  const auto parts_of = [&](const NameEntry& entry) {
    std::vector<std::string_view> parts;
    for (std::string_view rest = std::string_view(entry.name).substr(scope.name.size());
         !rest.empty();) {
      parts.push_back(LastPart(rest));
      rest.remove_suffix(std::min(rest.size(), parts.back().size() + 1));
    }
    return parts;
  };
  absl::flat_hash_set<std::string_view> wanted;
  for (const NameEntry& entry : scope.entries) {
    if (entry.is_wanted) std::ranges::copy(parts_of(entry), std::inserter(wanted, wanted.end()));
  }
  std::set<std::string_view> unwanted;
  for (const NameEntry& entry : scope.entries) {
    if (entry.is_wanted || endings.contains(LastPart(entry.name))) continue;
    const std::vector<std::string_view> parts = parts_of(entry);
    const auto last_first = std::views::reverse(parts);
    const auto mark = std::ranges::find_if(
        last_first, [&](std::string_view part) { return !wanted.contains(part); });
    if (mark == last_first.end()) return std::nullopt;
    unwanted.insert(*mark);
    if (unwanted.size() > kMostParts) return std::nullopt;
  }
  return unwanted;
}

std::optional<std::string> PatternOf(const Scope& scope) {
  const std::set<std::string_view> endings = UnwantedEndings(scope.entries);
  // The entries do not list everything below a single partition, so such a scope cannot be
  // verified.
  if (endings.size() > kMostParts || FindPartMark(scope.name)) return std::nullopt;
  std::string pattern = scope.Prefix();
  if (const auto exceptions = ExceptionsIn(scope, endings)) {
    if (!exceptions->empty()) pattern += fmt::format("(?!{})", fmt::join(*exceptions, "|"));
  } else if (const auto parts = UnwantedParts(scope, endings)) {
    pattern += fmt::format("(?!(.*/)?{}[:/])", Alternatives(*parts));
  } else {
    return std::nullopt;
  }
  if (!endings.empty()) pattern += fmt::format("(?!.*/{}:0$)", Alternatives(endings));
  if (pattern.empty()) pattern = ".*";
  return SelectsExactly(pattern, scope.entries) ? std::optional(pattern) : std::nullopt;
}

void AddExact(const NameEntry& entry, EntrySpan neighbours, std::vector<std::string>& patterns) {
  if (neighbours.size() == 1 || SelectsExactly(entry.exact + ":0$", neighbours, &entry)) {
    patterns.push_back(entry.exact + ":0$");
  } else {
    for (const std::string& name : entry.graph_names) patterns.push_back(EscapeRegex(name) + "$");
  }
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
void AddPatterns(const Scope& scope, int depth, std::vector<std::string>& patterns) {
  constexpr int kDeepest = 64;
  std::vector<Scope> children = depth < kDeepest ? scope.Children() : std::vector<Scope>();
  std::erase_if(children, [](const Scope& child) { return !WantsAny(child.entries); });
  const auto is_own = [&](const NameEntry& entry) {
    return entry.is_wanted && (entry.name == scope.name || depth == kDeepest);
  };
  const size_t members = children.size() + std::ranges::count_if(scope.entries, is_own);
  if (members >= (scope.name.empty() ? kTooManyForScopes : 2)) {
    if (std::optional<std::string> whole = PatternOf(scope)) {
      patterns.push_back(*std::move(whole));
      return;
    }
  }
  for (const NameEntry& entry : scope.entries) {
    if (is_own(entry)) AddExact(entry, scope.entries, patterns);
  }
  for (const Scope& child : children) AddPatterns(child, depth + 1, patterns);
}

// TensorFlow tries each pattern on every variable, so join a long list into fewer patterns.
std::vector<std::string> Joined(std::vector<std::string> patterns) {
  constexpr size_t kMostPatterns = 200;
  constexpr size_t kMostInOne = 100;
  if (patterns.size() <= kMostPatterns) return patterns;
  std::vector<std::string> joined;
  for (size_t i = 0; i < patterns.size(); ++i)
    (i % kMostInOne == 0 ? joined.emplace_back() : joined.back() += '|') += patterns[i];
  return joined;
}

}  // namespace

std::vector<std::string> ShortPatterns(const Mapping& mapping, std::span<const size_t> items) {
  const std::vector<NameEntry> entries = EntriesOf(mapping, items);
  std::vector<std::string> patterns;
  if (!entries.empty()) AddPatterns({"", entries}, 0, patterns);
  return Joined(std::move(patterns));
}

std::string TablePattern(const Side& target, size_t table) {
  // Each shard is a saveable of its own.
  if (target[table].table->layout == KeyedTable::Layout::kRecommendersAddons)
    return fmt::format(R"({}{}\d+of\d+(:0)?$)", EscapeRegex(target[table].key), kShardMark);
  return EntryOf(target, table).exact + "(:0)?$";
}

}  // namespace ckptscope
