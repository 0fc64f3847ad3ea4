// Code that fills a built Keras 2 or 3 model, weight by weight.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/warmstart/forms.h"
#include "core/warmstart/checkpoint_form.h"
#include "core/warmstart/python_text.h"

namespace ckptscope {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kWarmStart = R"py(

def warm_start(model):
    if not model.weights:
        raise ValueError("the model has no weights yet; build it first")
    weights = _index(model)
    loads = []
    for source, keys in [{}]:
        reader = tf.train.load_checkpoint(source)
        for name, key in keys.items():
            matches = weights.get(name) or weights.get(_bare(model, name), [])
            if len(matches) != 1:
                raise ValueError("the model has {{}} weights named {{!r}}".format(len(matches), name))
            weight = matches[0]
            value = np.asarray(reader.get_tensor(key)){}
            # assign() would cast in silence.
            found = (tf.as_dtype(value.dtype).name, tuple(value.shape))
            wanted = (tf.as_dtype(weight.dtype).name, tuple(weight.shape))
            if found != wanted:
                raise ValueError("{{!r}} is {{}} in the source, not {{}}".format(name, found, wanted))
            loads.append((weight, value))
    for weight, value in loads:
        weight.assign(value)
)py";

// For values that TensorFlow cannot read from the source as they are.
constexpr std::string_view kWarmStartFromFile = R"py(

def warm_start(model):
    if not model.weights:
        raise ValueError("the model has no weights yet; build it first")
    weights = _index(model)
    loads = []
    with np.load(os.path.join(os.path.dirname(os.path.abspath(__file__)), VALUES)) as values:
        for name, key in KEYS.items():
            matches = weights.get(name) or weights.get(_bare(model, name)) or _by_end(weights, name)
            if len(matches) != 1:
                raise ValueError("the model has {} weights named {!r}".format(len(matches), name))
            found, wanted = values[key], tuple(matches[0].shape)
            if found.shape != wanted:
                raise ValueError("{!r} is {} in the source, not {}".format(name, found.shape, wanted))
            loads.append((matches[0], found))
    for weight, value in loads:
        weight.assign(value.astype(weight.numpy().dtype))


def _by_end(weights, name):
    """A file may name a weight with more or fewer scopes than the model does."""
    ends = [path for path in weights if path.endswith("/" + name) or name.endswith("/" + path)]
    return list({id(weight): weight for path in ends for weight in weights[path]}.values())
)py";

constexpr std::string_view kIndex = R"py(

def _index(model):
    weights = {}
    for weight in model.weights:
        path = getattr(weight, "path", None) or weight.name.rsplit(":", 1)[0]
        for name in {path, _bare(model, path)}:
            weights.setdefault(name, []).append(weight)
    return weights


def _bare(model, name):
    """Keras 3 puts a Sequential's name in front of its weights' paths, and Keras 2 does not."""
    return re.sub(r"^({}|sequential(_\d+)?)/".format(re.escape(model.name)), "", name)
)py";

constexpr std::string_view kAdapt = R"py(
            if name in ADAPTERS:
                value = ADAPTERS[name](value, np.array(weight.numpy())))py";

constexpr std::string_view kOverlap = R"py(

def _overlap(old, new):
    common = tuple(slice(min(sizes)) for sizes in zip(old.shape, new.shape))
    new[common] = old[common]
    return new
)py";

constexpr std::string_view kRemap = R"py(

def _remap(old, new, old_file, new_file, axis):
    old_places = {token: place for place, token in enumerate(_tokens(old_file))}
    for place, token in enumerate(_tokens(new_file)):
        if token in old_places:
            np.moveaxis(new, axis, 0)[place] = np.moveaxis(old, axis, 0)[old_places[token]]
    return new


def _tokens(file_name):
    with open(os.path.join(os.path.dirname(os.path.abspath(__file__)), file_name), "rb") as file:
        return file.read().split(b"\n")[:-1]
)py";

constexpr std::string_view kCast = R"py(

def _cast(old, dtype):
    new = old.astype(dtype)
    fits = new == old if old.dtype.kind in "biu" else np.isfinite(new) == np.isfinite(old)
    if not np.all(fits):
        raise ValueError("{} does not fit {}".format(old[~fits].flat[0], dtype))
    return new
)py";

constexpr std::string_view kRandom = R"py(

def _random_like(new, stddev):
    return tf.random.truncated_normal(new.shape, stddev=stddev).numpy().astype(new.dtype)
)py";

// Returns a Python expression in terms of `old`, the source's array, and `new`, the weight's
// current value.
std::string AdapterOf(const Load& load, const std::string& stem, Draft& draft) {
  std::string rest = load.fill.kind == Fill::Kind::kZeros ? "np.zeros_like(new)" : "new";
  if (load.fill.kind == Fill::Kind::kRandom)
    rest = fmt::format("_random_like(new, {})", FormatExact(load.fill.deviation));
  const char* old = load.casts ? "_cast(old, new.dtype)" : "old";
  if (load.overlaps) return fmt::format("_overlap({}, {})", old, rest);
  if (!load.vocabulary) return old;
  const auto [old_file, new_file] = AddCompanions(load.vocabulary, stem, draft);
  return fmt::format("_remap(\n        {}, {}, {}, {}, axis={}\n    )", old, rest,
                     PythonString(old_file), PythonString(new_file), load.axis);
}

absl::StatusOr<Draft> DraftKerasWithValues(const Mapping& mapping, const std::string& stem,
                                           const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Draft draft, DraftValuesFile(
                                         mapping, stem + ".npz",
                                         [](size_t item) { return std::to_string(item); }, work));
  Entries keys;
  for (const size_t item : mapping.LoadedItems())
    keys.emplace_back(PythonString(mapping.target()[item].name),
                      PythonString(std::to_string(item)));
  draft.code = fmt::format(
      "{}\nimport os\nimport re\n\nimport numpy as np\n\nVALUES = {}\n\n# From this model's "
      "weights to the arrays in that file.\nKEYS = {}\n{}{}",
      ModuleHeading(mapping,
                    "Call warm_start(model) once the model is built. It checks every shape\nbefore "
                    "it changes anything."),
      PythonString(draft.values_name), PythonDict(keys), kWarmStartFromFile, kIndex);
  return draft;
}

}  // namespace

std::string ObstacleForKeras(const Mapping& mapping) {
  const Side& target = mapping.target();
  if (target.model().format().path_of != nullptr)
    return fmt::format("fills a Keras model, and the target is a {} checkpoint",
                       target.model().format().title);
  absl::flat_hash_map<std::string_view, int> name_counts;
  for (const Item& item : target.items()) ++name_counts[item.name];
  for (const size_t number : mapping.LoadedItems()) {
    const Item& item = target[number];
    const Load& load = mapping.loads[number];
    const std::string name = Quoted(item.path);
    if (item.table != nullptr || IsOptimizerOrStep(item) || !IsNumeric(item.dtype))
      return "loads only a model's own weights, so it cannot load " + name;
    if (!load.parts.empty()) return "cannot load only some partitions of " + name;
    if (load.vocabulary && load.axis == 1 && item.shape[0] != mapping.OriginOf(number).shape[0])
      return "cannot both cut and remap " + name;
    if (name_counts[item.name] > 1)
      return "matches by name, and several variables are called " + Quoted(item.name);
  }
  return ObstacleInSource(mapping).empty() ? "" : ObstacleForValuesFile(mapping);
}

absl::StatusOr<Draft> DraftKeras(const Mapping& mapping, const std::string& stem,
                                 const Work& work) {
  if (!ObstacleInSource(mapping).empty()) return DraftKerasWithValues(mapping, stem, work);
  Draft draft;
  std::map<size_t, Entries> keys_by_source;
  Entries adapters;
  bool overlaps = false;
  bool casts = false;
  bool is_random = false;
  for (const size_t item : mapping.LoadedItems()) {
    const Load& load = mapping.loads[item];
    const std::string name = PythonString(mapping.target()[item].name);
    keys_by_source[load.source].emplace_back(name, PythonString(mapping.OriginOf(item).key));
    if (!load.IsAdapted()) continue;
    adapters.emplace_back(name, "lambda old, new: " + AdapterOf(load, stem, draft));
    overlaps |= load.overlaps;
    casts |= load.casts;
    is_random |= load.fill.kind == Fill::Kind::kRandom;
  }

  const bool remaps = !draft.companions.empty();
  draft.code =
      fmt::format("{}\n{}import re\n\nimport numpy as np\nimport tensorflow as tf\n",
                  ModuleHeading(mapping,
                                "Call warm_start(model) once the model is built. It checks every "
                                "shape and dtype\nbefore it changes anything."),
                  remaps ? "import os\n" : "");
  std::vector<std::string> pairs;
  for (const auto& [source, keys] : keys_by_source) {
    const std::string suffix = pairs.empty() ? "" : fmt::format("_{}", pairs.size() + 1);
    draft.code += fmt::format(
        "\nSOURCE{0} = {1}\n\n# From this model's weights to the source's keys.\nKEYS{0} = {2}\n",
        suffix, PythonString(TensorFlowPathOf(*mapping.inputs.sources[source])), PythonDict(keys));
    pairs.push_back(fmt::format("(SOURCE{0}, KEYS{0})", suffix));
  }
  if (!adapters.empty())
    draft.code += fmt::format(
        "\n# Each is given the source's array and a copy of the weight's own.\nADAPTERS = {}\n",
        PythonDict(adapters));
  draft.code += fmt::format(kWarmStart, fmt::join(pairs, ", "), adapters.empty() ? "" : kAdapt);
  draft.code += kIndex;
  if (overlaps) draft.code += kOverlap;
  if (remaps) draft.code += kRemap;
  if (casts) draft.code += kCast;
  if (is_random) draft.code += kRandom;
  return draft;
}

}  // namespace ckptscope
