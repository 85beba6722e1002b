#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "cli/verbs.h"
#include "profile/shared_copy.h"

namespace warpglass::cli {
namespace {

struct ShareOptions {
  std::string profile;
  std::string output;
  bool keeps_source = false;
};

// It appears at its name whole, or not at all.
std::vector<std::string> make_copy(const ShareOptions& options) {
  std::filesystem::path copy = options.output;
  if (!copy.has_filename()) copy = copy.parent_path();
  std::error_code error;
  // Nothing tells an earlier copy from a recording that exists nowhere else.
  if (exists(symlink_status(copy, error))) {
    fail("cannot write {}: it exists.\n  Choose another name with -o.", options.output);
  }
  const std::filesystem::path draft = fmt::format("{}.{}.part", copy.string(), random_name());
  if (!create_directory(draft, error)) fail("cannot write {}: {}", options.output, error.message());
  const std::shared_ptr<void> remover(nullptr, [&](void*) { remove_all(draft, error); });
  std::vector<std::string> notes =
      profile::write_shared_copy(options.profile, draft, options.keeps_source);
  rename(draft, copy, error);
  if (error) fail("cannot write {}: {}", options.output, error.message());
  return notes;
}

int run_share(const ShareOptions& options) {
  if (is_standard_output(options.output)) {
    fail("a profile is a folder, and cannot go to the standard output.\n  {}",
         "Name the copy, as in `-o shared.wgp`.");
  }
  for (const std::string& note : make_copy(options)) tell_user(note);
  tell_user(fmt::format(
      "{} has the measurements{}, without the program's arguments and data.\n"
      "  It still has the names of functions, files, hosts and NVTX ranges, and the machine code "
      "of "
      "sampled functions.",
      options.output, options.keeps_source ? " and the source text" : " but no source text"));
  return 0;
}

}  // namespace

void add_share(CommandLine& command_line) {
  Verb verb =
      command_line.add_verb("share", "Copy a profile without its arguments and source text");
  ShareOptions& options = verb.runs(run_share);
  verb.text("PROFILE", "", options.profile, "A folder written by `warpglass record`").required();
  verb.text("-o,--output", "COPY.wgp", options.output, "The copy, which must not exist").required();
  verb.flag("--keep-source", options.keeps_source,
            "Keep the source files; of Python, only the functions with device code");
  verb.footer(
      "Examples:\n"
      "  warpglass share run.wgp -o shared.wgp\n"
      "  warpglass share run.wgp --keep-source -o for-a-colleague.wgp");
}

}  // namespace warpglass::cli
