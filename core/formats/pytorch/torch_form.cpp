#include "core/formats/pytorch/torch_form.h"

#include <set>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/warmstart/checkpoint_form.h"
#include "core/warmstart/python_text.h"

namespace ckptscope {
namespace {

constexpr std::string_view kFillModule = R"py(

def warm_start(model):
    state = model.state_dict()
    with safe_open(os.path.join(os.path.dirname(os.path.abspath(__file__)), VALUES), "pt") as values:
        for name in NAMES:
            if name not in state:
                raise ValueError(f"the model has no {name!r}")
            found, wanted = tuple(values.get_slice(name).get_shape()), tuple(state[name].shape)
            if found != wanted:
                raise ValueError(f"{name!r} is {found} in the source, not {wanted}")
        with torch.no_grad():
            for name in NAMES:
                state[name].copy_(values.get_tensor(name))
)py";

std::string NameInStateDict(const Item& item) { return ValidUtf8(LastPart(item.key)); }

std::string ObstacleForTorch(const Mapping& mapping) {
  const Format& format = mapping.target().model().format();
  if (format.path_of == nullptr || format.writer == nullptr)
    return fmt::format("fills a PyTorch model, and the target is a {} checkpoint", format.title);
  if (std::string obstacle = ObstacleForValuesFile(mapping); !obstacle.empty()) return obstacle;
  std::set<std::string> names;
  for (const size_t item : mapping.LoadedItems()) {
    if (const auto [name, is_new] = names.insert(NameInStateDict(mapping.target()[item])); !is_new)
      return "fills one model, and several variables are called " + Quoted(*name);
  }
  return {};
}

absl::StatusOr<Draft> DraftTorch(const Mapping& mapping, const std::string& stem,
                                 const Work& work) {
  const auto name_of = [&](size_t item) { return NameInStateDict(mapping.target()[item]); };
  CKPT_ASSIGN_OR_RETURN(Draft draft,
                        DraftValuesFile(mapping, stem + ".safetensors", name_of, work));
  std::vector<std::string> names;
  for (const size_t item : mapping.LoadedItems()) names.push_back(PythonString(name_of(item)));
  draft.code = fmt::format(
      "{}\nimport os\n\nimport torch\nfrom safetensors import safe_open\n\nVALUES = {}\n\nNAMES = "
      "{}\n{}",
      ModuleHeading(
          mapping,
          "Call warm_start(model). It checks every name and shape before it changes anything."),
      PythonString(draft.values_name), PythonList(names), kFillModule);
  return draft;
}

constexpr WarmStartForm kTorchForm{"torch", "code for a PyTorch model", "Python",
                                   "py",    ObstacleForTorch,           DraftTorch};

}  // namespace

const WarmStartRules kTorchWarmStart{.forms = {&kTorchForm, 1}};

}  // namespace ckptscope
