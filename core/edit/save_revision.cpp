#include "core/edit/save_revision.h"

#include "core/base/status.h"

namespace ckptscope {

absl::Status CheckFitsPackage(const Revision& revision, const Work& work) {
  const Model& original = *revision.original;
  if (!original.description().package) return absl::OkStatus();
  return original.format().writer->check_fits_package(original, revision.model->shared_stored(),
                                                      work);
}

absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work) {
  CKPT_RETURN_IF_ERROR(revision.gap);
  const auto* record = dynamic_cast<const EditRecord*>(revision.model->description().data.get());
  return SaveCheckpoint(revision.model->shared_stored(),
                        {to, revision.inputs, revision.original.get(), /*is_edit=*/true, record},
                        work);
}

}  // namespace ckptscope
