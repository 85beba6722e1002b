#include <algorithm>

#include "analysis/chosen_launches.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "cli/launch_flags.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "view/page/scope_notes.h"
#include "view/page/static_page.h"
#include "view/png/thread_png.h"
#include "view/png/timeline_png.h"
#include "view/server/browser.h"
#include "view/timeline/shown_timeline.h"

namespace warpglass::cli {
namespace {

constexpr uint32_t kNoDepth = UINT32_MAX;

struct ViewOptions {
  view::ViewerInput input;
  std::string output;
  LaunchFlags launches;
  uint32_t depth = kNoDepth;
  std::string order;
  uint32_t port = 0;
  bool timeline = false;
  bool no_browser = false;

  [[nodiscard]] view::ThreadLook look() const {
    return {order.empty() ? view::Order::kThread : view::order_named(order),
            depth == kNoDepth ? std::nullopt : std::optional(depth)};
  }
};

enum class ViewForm : uint8_t { kServer, kPage, kPicture };

ViewForm form_of(const ViewOptions& options) {
  if (options.output.empty()) return ViewForm::kServer;
  if (is_standard_output(options.output)) return ViewForm::kPage;
  const std::string extension =
      lower_case(std::filesystem::path(options.output).extension().string());
  if (extension == ".png") return ViewForm::kPicture;
  if (extension == ".html" || extension == ".htm") return ViewForm::kPage;
  fail("cannot tell what to write to {}.\n  Its name must end in .html or .png.", options.output);
}

// The longest first.
std::vector<const view::ViewableLaunch*> chosen_launches(const view::Viewer& viewer,
                                                         const profile::LaunchChoice& choice) {
  std::vector<const view::ViewableLaunch*> chosen;
  profile::LaunchSieve sieve(choice);
  for (const view::ViewableLaunch& launch : viewer.summary().launches) {
    const profile::LaunchId id{launch.extent.process, launch.extent.context, launch.extent.number};
    if (sieve.keeps(viewer.code().function(launch.kernel).name, id)) chosen.push_back(&launch);
  }
  if (!viewer.summary().launches.empty()) {
    analysis::require_match(sieve, "traced launch");
  } else if (!choice.flags.empty()) {
    tell_user("--kernel and --launch choose whose threads to show, and no launch was traced.");
  }
  return chosen;
}

// The page's state, as it stands in its address.
std::string first_view(const ViewOptions& options, const profile::LaunchChoice& choice,
                       const std::vector<const view::ViewableLaunch*>& launches) {
  std::string state;
  if (!launches.empty() && !choice.flags.empty()) state += "&launch=" + launches[0]->key();
  if (options.depth != kNoDepth) state += fmt::format("&depth={}", options.depth);
  if (!options.order.empty()) state += "&order=" + options.order;
  if (options.timeline) return "page=timeline" + state;
  if (!state.empty()) return "page=threads" + state;
  return options.input.baseline.empty() ? "" : "page=diff";
}

void write_picture(const ViewOptions& options, view::Viewer& viewer,
                   const std::vector<const view::ViewableLaunch*>& launches) {
  const bool is_of_threads = !launches.empty() && !options.timeline;
  if (!is_of_threads && viewer.timeline().tracks().empty()) {
    fail("{} has no timeline and no threads to draw.\n  Record it with --timeline or --calls.",
         options.input.profile);
  }
  const std::vector<std::string> caveats =
      is_of_threads ? viewer.summary().caveats : view::caveats_of(viewer.report(), "timeline");
  write_file(
      options.output,
      is_of_threads
          ? view::make_thread_png(viewer.open(*launches[0]), options.look(), caveats)
          : view::make_timeline_png(viewer.timeline(),
                                    viewer.report().part<analysis::TimelineSummary>(), caveats));
  for (const std::string& caveat : caveats) tell_user(caveat);
}

int run_view(const ViewOptions& options) {
  const ViewForm form = form_of(options);
  const std::optional<profile::LaunchChoice> choice = options.launches.choice();
  if (!choice) return kUsageError;
  check_output(options.output, {options.input.profile, options.input.baseline},
               options.input.rule_folders);
  if (form != ViewForm::kServer) remove_drafts_on_signals();
  view::ViewerInput input = options.input;
  input.ranks = choice->ranks;
  view::Viewer viewer(input);
  const auto launches = chosen_launches(viewer, *choice);
  if (view::is_large_job(viewer.report()) &&
      (options.timeline || (form == ViewForm::kPicture && launches.empty())))
    fail("{} is too large a job for one timeline.\n  Choose ranks with --rank.", input.profile);
  if (options.timeline && viewer.timeline().tracks().empty())
    fail("{} has no timeline.\n  Record it with --timeline.", options.input.profile);

  if (form == ViewForm::kPicture) {
    write_picture(options, viewer, launches);
  } else if (form == ViewForm::kPage) {
    const view::StaticPage page = view::make_static_page(
        viewer, launches, first_view(options, *choice, launches), options.look());
    write_file(options.output, view_of(page.html));
    for (const std::string& caveat : page.caveats) tell_user(caveat);
  } else {
    view::Server server(viewer, options.port, first_view(options, *choice, launches));
    fmt::print("{}", view::directions(server));
    std::fflush(stdout);
    if (!options.no_browser) view::open_browser_if_any(server);
    server.run();
  }
  return 0;
}

}  // namespace

void add_view(CommandLine& command_line) {
  Verb verb = command_line.add_verb("view", "Show a profile in a browser, or as a page or picture");
  ViewOptions& options = verb.runs(run_view);
  verb.text("PROFILE", "", options.input.profile,
            "A folder written by `warpglass record`, or Nsight Compute's output")
      .required();
  const Flag output =
      verb.text("-o,--output", "FILE", options.output,
                "Write NAME.html or -, a page that needs no server, or NAME.png, a picture");
  options.launches.add_to(verb, "Show the threads of");
  verb.number("--depth", "N", options.depth, "Colour threads by the function at this call depth");
  verb.text("--order", "ORDER", options.order, "The order of the threads, from the top")
      .one_of({view::kOrderNames.begin(), view::kOrderNames.end()});
  verb.flag("--timeline", options.timeline, "Open or draw the timeline, even if there are threads");
  verb.text("--baseline", "OLD", options.input.baseline,
            "Also show what has changed since this profile");
  verb.texts("--rules", "DIR", options.input.rule_folders, "Add the rules in this folder");
  verb.number("--port", "N", options.port, "Listen on this port, not on any free one", 1,
              UINT16_MAX)
      .excludes(output);
  verb.flag("--no-browser", options.no_browser, "Only print the address");
  verb.footer(
      "Examples:\n"
      "  warpglass view run.wgp\n"
      "  warpglass view run.wgp -o page.html\n"
      "  warpglass view run.wgp --kernel track --order duration -o threads.png");
}

}  // namespace warpglass::cli
