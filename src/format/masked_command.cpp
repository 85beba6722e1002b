#include "format/masked_command.h"

#include <algorithm>
#include <array>

#include "base/spelling.h"

namespace warpglass::format {
namespace {

constexpr std::string_view kMask = "***";

// Not by the locale, which is the recorded program's.
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_alphanumeric(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
bool is_of_name(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; }

size_t end_of_run(std::string_view text, size_t start, bool (*belongs)(char)) {
  return std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
}

// "--wandb.apiKey2" has wandb, api and key.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  for (size_t at = 0; at < name.size();) {
    const size_t end = end_of_run(name, end_of_run(name, at, is_upper), is_lower);
    if (end > at) words.push_back(lower_case(name.substr(at, end - at)));
    at = std::max(end, at + 1);
  }
  return words;
}

bool is_secret_word(const std::string& word) {
  constexpr std::array kParts{"secret",     "password", "passwd",
                              "passphrase", "passcode", "credential"};
  constexpr std::array kWords{"auth",  "authorization", "oauth", "bearer",   "cookie",
                              "creds", "dsn",           "jwt",   "pass",     "pat",
                              "pw",    "pwd",           "sig",   "signature"};
  return word.ends_with("token") || word.ends_with("key") ||
         std::ranges::any_of(kParts, [&](auto part) { return word.find(part) != word.npos; }) ||
         std::ranges::find(kWords, word) != kWords.end();
}

// Such flags as `--pad-token-id 0` and `--max-tokens 512` keep their short numbers.
bool names_secret(std::string_view name, std::string_view value) {
  constexpr size_t kLongestSetting = 6;
  const std::vector<std::string> words = words_of_name(name);
  if (!words.empty() && is_secret_word(words.back())) return true;
  const bool is_setting = value.size() <= kLongestSetting && std::ranges::all_of(value, is_digit);
  return !is_setting && std::ranges::any_of(words, [](const std::string& word) {
    return is_secret_word(word) || word.ends_with("tokens") || word.ends_with("keys");
  });
}

// Where a value ends depends on quoting that we cannot know, so the mask covers all the rest.
void mask_named_value(std::string& argument) {
  for (size_t at = 0; at < argument.size(); ++at) {
    const size_t start = at;
    at = end_of_run(argument, start, is_of_name);
    const std::string_view name = std::string_view(argument).substr(start, at - start);
    if (name.empty()) continue;
    const size_t sign = argument.find_first_not_of("\\\"' \t]", at);
    if (sign == std::string::npos) return;
    const bool is_assigned = argument[sign] == '=' || argument[sign] == ':';
    const bool is_flag_in_line = (name.starts_with('-') || name == "Bearer") && argument[at] == ' ';
    const size_t value = is_assigned ? sign + 1 : at + 1;
    if (!is_assigned && !is_flag_in_line) continue;
    if (value < argument.size() && names_secret(name, std::string_view(argument).substr(value))) {
      argument.replace(value, std::string::npos, kMask);
      return;
    }
  }
}

// The user's name goes too, since a token often stands in its place.
void mask_logins_of_urls(std::string& argument) {
  for (size_t at = 0; (at = argument.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::string_view url = std::string_view(argument).substr(at, argument.find(' ', at) - at);
    const size_t end = url.rfind('@');
    if (end == url.npos) {
      at += url.size();
    } else if (url.find('/') > std::min(end, url.find(':'))) {  // a password may hold a slash
      argument.replace(at, end, kMask);
    }
  }
}

bool is_token_of_a_service(std::string_view word) {
  constexpr size_t kShortest = 20;
  constexpr std::array kPrefixes{"sk-",    "sk_",  "github_pat_", "glpat-", "xoxb-", "xoxp-",
                                 "nvapi-", "AKIA", "ASIA",        "AIza",   "eyJ"};
  return word.size() >= kShortest &&
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return word.starts_with(prefix); });
}

bool looks_random(std::string_view run) {
  constexpr size_t kShortest = 32;
  const auto has = [&](bool (*kind)(char)) { return std::ranges::any_of(run, kind) ? 1 : 0; };
  return run.size() >= kShortest && has(is_digit) + has(is_upper) + has(is_lower) >= 2;
}

void mask_runs(std::string& argument, bool (*belongs)(char), bool (*is_secret)(std::string_view)) {
  for (size_t at = 0; at < argument.size(); at = end_of_run(argument, at, belongs) + 1) {
    const size_t size = end_of_run(argument, at, belongs) - at;
    if (is_secret(std::string_view(argument).substr(at, size))) argument.replace(at, size, kMask);
  }
}

// Without a dash, only a setting's name in capitals counts, as in `HUB.API_KEY VALUE`.
bool is_value_of_secret_flag(std::string_view flag, std::string_view value) {
  return (flag.starts_with('-') || std::ranges::none_of(flag, is_lower)) &&
         std::ranges::all_of(flag, is_of_name) && !value.starts_with("--") &&
         names_secret(flag, value);
}

}  // namespace

std::vector<std::string> masked_command(std::vector<std::string> command) {
  // From the end, so that each flag is still as it was typed when its value asks for it.
  for (size_t i = command.size(); i-- > 0;) {
    std::string& argument = command[i];
    if ((i > 0 && is_value_of_secret_flag(command[i - 1], argument)) ||
        argument.find("PRIVATE KEY-----") != std::string::npos) {
      argument = kMask;
    }
    mask_logins_of_urls(argument);
    mask_named_value(argument);
    mask_runs(argument, is_of_name, is_token_of_a_service);
    mask_runs(argument, is_alphanumeric, looks_random);
  }
  return command;
}

}  // namespace warpglass::format
