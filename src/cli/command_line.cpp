#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::cli {
namespace {

CLI::Validator whole_number(uint32_t least, uint32_t most) {
  const auto check = [least, most](std::string& text) {
    const auto number = parse_number<uint32_t>(text);
    if (!number || *number < least || *number > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(*number);  // CLI11 would take a leading zero to mean octal
    return std::string();
  };
  return {check, ""};
}

}  // namespace

Flag Flag::required() { return Flag(option_->required()); }

Flag Flag::one_of(const std::vector<std::string>& values) {
  return Flag(option_->check(CLI::IsMember(values)));
}

Flag Flag::hidden() { return Flag(option_->group("")); }

Flag Flag::excludes(Flag other) { return Flag(option_->excludes(other.option_)); }

Flag Verb::flag(const char* name, bool& value, const std::string& help) {
  return Flag(app_.add_flag(name, value, help));
}

Flag Verb::flag(const char* name, std::string& value, const std::string& help) {
  return Flag(app_.add_flag(name, value, help));
}

Flag Verb::text(const char* name, const char* type, std::string& value, const std::string& help) {
  return Flag(app_.add_option(name, value, help)->type_name(type));
}

Flag Verb::texts(const char* name, const char* type, std::vector<std::string>& values,
                 const std::string& help) {
  return Flag(app_.add_option(name, values, help)->type_name(type)->allow_extra_args(*name != '-'));
}

Flag Verb::number(const char* name, const char* type, uint32_t& value, const std::string& help,
                  uint32_t least, uint32_t most) {
  return Flag(
      app_.add_option(name, value, help)->type_name(type)->transform(whole_number(least, most)));
}

// Takes them away from CLI11, which would split an argument that looks like "[a,b]".
void Verb::command(std::vector<std::string>& value) {
  std::vector<std::string>& arguments = command_line_.arguments_;
  if (arguments.empty() || arguments[0] != app_.get_name()) return;
  auto first = arguments.begin() + 1;
  for (; first != arguments.end() && first->starts_with('-') && *first != "--"; ++first) {
    const CLI::Option* option = app_.get_option_no_throw(*first);
    if (option != nullptr && option->get_expected_min() > 0 && first + 1 != arguments.end())
      ++first;
  }
  const bool marked = first != arguments.end() && *first == "--";
  value.assign(marked ? first + 1 : first, arguments.end());
  arguments.erase(first, arguments.end());
}

void Verb::footer(const std::string& text) { app_.footer(text); }

void Verb::on_chosen(std::function<int()> action) {
  app_.callback([&chosen = command_line_.action_, action = std::move(action)] { chosen = action; });
}

CommandLine::CommandLine(int argc, char** argv)
    : arguments_(argv + 1, argv + argc),
      app_(std::make_unique<CLI::App>("Shows what each thread of a CUDA program did, and when.",
                                      "warpglass")) {
  app_->set_version_flag("--version", "warpglass " WARPGLASS_VERSION);
  app_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

Verb CommandLine::add_verb(const char* name, const char* help) {
  return {*this, *app_->add_subcommand(name, help)};
}

std::vector<VerbWords> CommandLine::words() const {
  std::vector<VerbWords> verbs;
  for (const CLI::App* app : std::as_const(*app_).get_subcommands({})) {
    VerbWords& verb = verbs.emplace_back(VerbWords{app->get_name()});
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_group().empty()) continue;
      // The type of a flag with one_of() ends in "{a,b}".
      const std::string type = option->get_type_name();
      const size_t open = type.find('{');
      std::vector<std::string> choices;
      if (open != std::string::npos) {
        std::istringstream list(type.substr(open + 1, type.find('}') - open - 1));
        for (std::string choice; std::getline(list, choice, ',');) choices.push_back(choice);
      }
      for (const std::string& name : option->get_lnames()) verb.flags["--" + name] = choices;
    }
  }
  return verbs;
}

int CommandLine::run() {
  try {
    app_->parse(std::vector<std::string>(arguments_.rbegin(), arguments_.rend()));
  } catch (const CLI::Success& help_or_version) {
    return app_->exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto verbs = app_->get_subcommands();
    tell_user(fmt::format("{}\n  See `warpglass {}--help`.", error.what(),
                          verbs.empty() ? "" : verbs.front()->get_name() + " "));
    return kUsageError;
  }
  if (action_) return action_();
  fmt::print(stderr, "{}", app_->help());
  return kUsageError;
}

}  // namespace warpglass::cli
