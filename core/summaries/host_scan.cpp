#include "core/summaries/host_scan.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/storage/remote/sftp_session.h"
#include "core/summaries/summary_file.h"

namespace ckptscope {
namespace {

std::string ShellWord(const std::string& word) {
  return '\'' + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + '\'';
}

// SFTP tells times in whole seconds.
void SeeFromHere(stored::SaveMark& mark, const Address& folder) {
  mark.set_location((folder / Address(mark.location()).name()).text());
  for (stored::SaveMark::File& file : *mark.mutable_files())
    file.set_version(SftpVersionOf(file.size(), file.modified_seconds()));
}

}  // namespace

std::map<Address, stored::Summary> ScanOnHost(std::span<const Save> saves, const Work& work) {
  const JobScope job(work.stop);
  const Address& first = saves.front().address;
  if (!MayConnectTo(first)) return {};
  // They stay on the host, where the next scan finds them.
  const Address kept = Address(std::string(first.root())) / "~/.cache/ckptscope/summaries" /
                       Sha256(saves.front().series).substr(0, 16);
  std::string command =
      fmt::format("ckpt scan {} -o {}", ShellWord(PathOnHost(first)), ShellWord(PathOnHost(kept)));
  for (const Save& save : saves) command += ' ' + ShellWord("--save=" + save.address.name());
  std::vector<std::string> words = SshCommand(first);
  words.push_back(command);
  const auto ssh = ChildProcess::Start(std::move(words));
  if (!ssh.ok() || !(*ssh)->Finish(job->stop(), 1).ok()) return {};

  std::map<Address, stored::Summary> summaries;
  for (const Save& save : saves) {
    absl::StatusOr<stored::Summary> summary =
        ReadSummary((kept / save.address.name()).WithSuffix(kSummarySuffix));
    if (!summary.ok()) continue;
    SeeFromHere(*summary->mutable_save(), first.parent());
    if (summary->has_before()) SeeFromHere(*summary->mutable_before(), first.parent());
    summaries[save.address] = *std::move(summary);
  }
  return summaries;
}

}  // namespace ckptscope
