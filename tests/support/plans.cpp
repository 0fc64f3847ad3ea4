#include "tests/support/plans.h"

namespace ckptscope::test {

fs::path TrainedSource() { return Fixture("warm_start/source/model.ckpt-200"); }

fs::path FreshTarget(const std::string& name) {
  return Fixture("warm_start/targets/" + name + "/model.ckpt-0");
}

Mapping Resolved(const Plan& plan) {
  Inputs inputs;
  for (const fs::path& source : plan.sources)
    inputs.sources.push_back(std::make_shared<const Side>(OpenModel(source)));
  if (!plan.target.empty())
    inputs.named_target = std::make_shared<const Side>(OpenModel(plan.target));
  VocabularyCache vocabularies;
  return Must(Resolve(plan, inputs, vocabularies));
}

Plan Pasted(const std::string& text, const fs::path& source, const fs::path& target, Api api) {
  Plan plan{.sources = {source}, .target = target};
  plan.Paste({.subject = text, .api = api, .folder = Fixture("warm_start")});
  return plan;
}

std::map<std::string, std::string> LoadedKeys(const Mapping& mapping) {
  std::map<std::string, std::string> keys;
  for (const size_t item : mapping.LoadedItems())
    keys[mapping.target()[item].key] = mapping.OriginOf(item).key;
  return keys;
}

std::map<std::string, std::string> NoticesByKind(const Plan& plan) {
  std::map<std::string, std::string> messages;
  for (const Notice& notice : Must(NoticesOf(Resolved(plan))))
    messages[notice.kind] += notice.message;
  return messages;
}

void ApplyRemedy(Plan& plan, const std::string& title) {
  for (const Notice& notice : Must(NoticesOf(Resolved(plan)))) {
    for (const Remedy& remedy : notice.remedies) {
      if (remedy.title != title) continue;
      remedy.apply(plan);
      return;
    }
  }
  FAIL() << "no remedy " << title;
}

}  // namespace ckptscope::test
