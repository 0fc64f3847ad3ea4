#include "core/edit/save_revision.h"

namespace ckptscope {

absl::Status CheckFitsPackage(const Revision& revision, const Work& work) {
  const Model& original = *revision.original;
  if (!original.description().package) return absl::OkStatus();
  return original.format().writer->check_fits_package(original, revision.model->shared_stored(),
                                                      work);
}

absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work) {
  SaveRequest request{to.path,     revision.inputs,         to.may_replace,
                      to.is_plain, revision.original.get(), /*is_edit=*/true};
  for (const std::filesystem::path& file : to.other_inputs) request.inputs.Add(file);
  return revision.original->format().writer->save(revision.model->shared_stored(), request, work);
}

}  // namespace ckptscope
