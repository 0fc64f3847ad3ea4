#include "core/storage/remote/credentials.h"

#include <mutex>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/per_process.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/storage/json_reader.h"
#include "core/storage/remote/child_process.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestSettings = 1 << 20;

// Such a program takes a second or so to start, so its answer is kept until it expires.
class LoginPrograms {
 public:
  absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& words,
                                       const std::stop_token& stop) {
    constexpr std::chrono::minutes kKept(10);
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    const auto key = std::pair(words, EnvironmentVariable("AWS_PROFILE"));
    if (const auto found = outputs_.find(key);
        found != outputs_.end() && now < found->second.second + kKept)
      return found->second.first;
    std::vector<std::string> settings;
    if (EnvironmentVariable("CKPT_INSTANCE_CREDENTIALS") != "1")
      settings = {"AWS_EC2_METADATA_DISABLED=true", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=",
                  "AWS_CONTAINER_CREDENTIALS_FULL_URI=", "NO_GCE_CHECK=true",
                  "CLOUDSDK_CORE_CHECK_GCE_METADATA=false"};
    absl::StatusOr<std::string> output = OutputOfProgram(words, stop, settings);
    if (!stop.stop_requested()) outputs_[key] = {output, now};
    return output;
  }

  // Many requests are refused at the same time, and one renewal serves them all.
  bool Forget() {
    constexpr std::chrono::seconds kFresh(2);
    const std::scoped_lock lock(mutex_);
    const bool has_run = !outputs_.empty();
    std::erase_if(outputs_, [&](const auto& each) {
      return each.second.second + kFresh < std::chrono::steady_clock::now();
    });
    return has_run;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::vector<std::string>, std::string>,
           std::pair<absl::StatusOr<std::string>, std::chrono::steady_clock::time_point>>
      outputs_;
};

std::string FirstOf(std::initializer_list<std::string> choices) {
  const auto* found =
      std::ranges::find_if(choices, [](const std::string& each) { return !each.empty(); });
  return found != choices.end() ? *found : "";
}

std::string InHome(const char* path) { return EnvironmentVariable("HOME") + path; }

std::string TextOfSettings(const std::string& file) {
  return NormalizeTextFile(
      ReadWholeFile(std::filesystem::path(file), kLargestSettings).value_or(""));
}

// Libraries for INI files cut a line as long as a session token, and know no nested settings.
std::string ValueInSection(const std::string& text, const std::string& section,
                           const std::string& name) {
  bool is_inside = false;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    if (line.starts_with('[')) is_inside = Trimmed(line.substr(1, line.find(']') - 1)) == section;
    if (const size_t sign = line.find('='); is_inside && line.starts_with(name) &&
                                            sign != std::string::npos &&
                                            Trimmed(line.substr(0, sign)) == name)
      return std::string(Trimmed(line.substr(sign + 1)));
  }
  return "";
}

std::string AmazonProfile() { return FirstOf({EnvironmentVariable("AWS_PROFILE"), "default"}); }

HttpLogin LoginOfKeys(const std::string& id, const std::string& secret, const std::string& token,
                      const std::string& source) {
  HttpLogin login{.user = id + ':' + secret,
                  .source = fmt::format("the keys from {} were used", source)};
  if (!token.empty()) login.headers = {fmt::format("x-amz-security-token: {}", Trimmed(token))};
  return login;
}

absl::StatusOr<HttpLogin> LoginOfJson(const std::string& json, const std::string& source) {
  std::map<std::string, std::string> fields;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (path.size() == 1 && std::holds_alternative<std::string_view>(value))
      fields[path[0]] = TextOf(value);
    return absl::OkStatus();
  };
  // The parser's message might quote a secret.
  if (!ReadJson(*MemoryFile(source, json), {0, std::ssize(json)}, visit).ok() ||
      fields["AccessKeyId"].empty())
    return absl::UnauthenticatedError(source + " gave no keys");
  return LoginOfKeys(fields["AccessKeyId"], fields["SecretAccessKey"], fields["SessionToken"],
                     source);
}

HttpLogin LoginOfToken(std::string_view token, const std::string& source) {
  return {.headers = {fmt::format("Authorization: Bearer {}", Trimmed(token))},
          .source = fmt::format("the token from {} was used", source)};
}

HttpLogin NoLogin() {
  return {.source =
              "no credentials were found; set CKPT_INSTANCE_CREDENTIALS=1 to use those of a cloud "
              "machine"};
}

}  // namespace

std::string AmazonSetting(const std::string& name) {
  const auto find = [&](const char* variable, const char* usual, const std::string& section) {
    return ValueInSection(TextOfSettings(FirstOf({EnvironmentVariable(variable), InHome(usual)})),
                          section, name);
  };
  const std::string profile = AmazonProfile();
  return FirstOf({find("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials", profile),
                  find("AWS_CONFIG_FILE", "/.aws/config",
                       profile == "default" ? profile : "profile " + profile)});
}

absl::StatusOr<HttpLogin> AmazonLogin(const std::stop_token& stop) {
  if (const std::string id = EnvironmentVariable("AWS_ACCESS_KEY_ID"); !id.empty())
    return LoginOfKeys(id, EnvironmentVariable("AWS_SECRET_ACCESS_KEY"),
                       EnvironmentVariable("AWS_SESSION_TOKEN"), "AWS_ACCESS_KEY_ID");
  const std::string profile = "the profile " + Quoted(AmazonProfile());
  if (const std::string id = AmazonSetting("aws_access_key_id");
      !id.empty() && AmazonSetting("role_arn").empty())
    return LoginOfKeys(id, AmazonSetting("aws_secret_access_key"),
                       AmazonSetting("aws_session_token"), profile);
  auto& programs = PerProcess<LoginPrograms>();
  if (const std::string command = AmazonSetting("credential_process"); !command.empty()) {
    const std::string source = "the credential_process of " + profile;
    return LoginOfJson(programs.OutputOf({"/bin/sh", "-c", command}, stop).value_or(""), source);
  }
  const absl::StatusOr<std::string> exported =
      programs.OutputOf({"aws", "configure", "export-credentials"}, stop);
  if (exported.ok()) return LoginOfJson(*exported, "aws configure export-credentials");
  HttpLogin anonymous = NoLogin();
  if (!FirstOf({AmazonSetting("sso_session"), AmazonSetting("sso_start_url"),
                AmazonSetting("role_arn")})
           .empty())
    anonymous.source =
        fmt::format("the login of {} failed: {}", profile, MessageOf(exported.status()));
  return anonymous;
}

absl::StatusOr<HttpLogin> GoogleLogin(const std::stop_token& stop) {
  if (const std::string token = EnvironmentVariable("GOOGLE_OAUTH_ACCESS_TOKEN"); !token.empty())
    return LoginOfToken(token, "GOOGLE_OAUTH_ACCESS_TOKEN");
  for (const char* command :
       {"gcloud auth application-default print-access-token", "gcloud auth print-access-token"}) {
    const std::string token =
        PerProcess<LoginPrograms>().OutputOf(absl::StrSplit(command, ' '), stop).value_or("");
    if (!Trimmed(token).empty()) return LoginOfToken(token, command);
  }
  return NoLogin();
}

HttpLogin HubLogin() {
  if (const std::string token = EnvironmentVariable("HF_TOKEN"); !token.empty())
    return LoginOfToken(token, "HF_TOKEN");
  const std::string home = FirstOf(
      {EnvironmentVariable("HF_HOME"),
       FirstOf({EnvironmentVariable("XDG_CACHE_HOME"), InHome("/.cache")}) + "/huggingface"});
  const std::string file = FirstOf({EnvironmentVariable("HF_TOKEN_PATH"), home + "/token"});
  const std::string token = TextOfSettings(file);
  return Trimmed(token).empty() ? HttpLogin{.source =
                                                "no token was found in HF_TOKEN, and the "
                                                "repository may be private or misspelt"}
                                : LoginOfToken(token, file);
}

bool ForgetLoginsOfPrograms() { return PerProcess<LoginPrograms>().Forget(); }

}  // namespace ckptscope
