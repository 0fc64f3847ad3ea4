#include "core/model/optimizers/tie_corrections.h"

#include <mutex>

namespace ckptscope {
namespace {

struct SharedCorrections {
  std::mutex mutex;
  TieCorrections all;
};

SharedCorrections& Corrections() {
  static SharedCorrections shared;
  return shared;
}

}  // namespace

TieCorrections CurrentTieCorrections() {
  const std::scoped_lock lock(Corrections().mutex);
  return Corrections().all;
}

void UseTieCorrections(TieCorrections corrections) {
  const std::scoped_lock lock(Corrections().mutex);
  Corrections().all = std::move(corrections);
}

void ApplyTieCorrections(const Save& save, const Checkpoint& checkpoint,
                         std::span<Meaning> meanings) {
  const std::scoped_lock lock(Corrections().mutex);
  const auto run = Corrections().all.find(save.series);
  if (run == Corrections().all.end()) return;
  for (const auto& [slot_key, weight_key] : run->second) {
    const std::optional<TensorId> slot = checkpoint.Find(slot_key);
    if (!slot || meanings[IndexOf(*slot)].slot.empty()) continue;
    Meaning& meaning = meanings[IndexOf(*slot)];
    meaning.slot_of = weight_key.empty() ? std::nullopt : checkpoint.Find(weight_key);
    meaning.is_tie_guessed = false;
    meaning.is_tie_corrected = true;
    meaning.evidence = "you chose its weight";
    if (meaning.slot_of)
      meaning.has_units_first = meanings[IndexOf(*meaning.slot_of)].has_units_first;
  }
}

}  // namespace ckptscope
