#include "collect/capture/stepper.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/files.h"
#include "base/names.h"
#include "base/process.h"
#include "base/text.h"
#include "collect/capture/call_text.h"
#include "collect/timeline/trivial_calls.h"
#include "format/capture/arguments.h"

namespace warpglass::collect {
namespace {

constexpr const char* kStepHelp =
    "  next, or Enter   go on to the next stop\n"
    "  launch           go on to the next launch\n"
    "  continue         run to the end\n"
    "  capture          save this launch\n"
    "  explain          say what limits this launch\n";

void show_step(const std::string& text) {
  write_fully(STDERR_FILENO, view_of(without_escapes(text)));
}

}  // namespace

Stepper::Stepper(format::CaptureRequest request)
    : request_(std::move(request)), terminal_(open("/dev/tty", O_RDONLY | O_CLOEXEC)) {}

// A byte at a time, so as to take none of the program's input.
std::optional<std::string> Stepper::read_line() const {
  std::string line;
  for (char letter = 0; letter != '\n'; line += letter) {
    if (read(terminal_.get() >= 0 ? terminal_.get() : STDIN_FILENO, &letter, 1) != 1)
      return line.empty() ? std::nullopt : std::optional(line);
  }
  return line;
}

Stepper::Order Stepper::ask(const std::string& what, bool is_launch) {
  using enum Order;
  const Descriptor turn(open(request_.folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.get(), LOCK_EX);
  show_step(what + "\n");
  for (;;) {
    show_step("(warpglass) ");
    const std::optional<std::string> line = read_line();
    if (!line) return kContinue;
    // A word's start will do, and "c" continues, as in a debugger.
    for (const auto& [word, order] : {std::pair<std::string_view, Order>("next", kNext),
                                      {"launch", kLaunch},
                                      {"continue", kContinue},
                                      {"capture", kCapture},
                                      {"explain", kExplain}}) {
      if (word.starts_with(trimmed(*line)) && (is_launch || order < kCapture)) return order;
    }
    show_step(fmt::format("{}{}", kStepHelp, is_launch ? "" : "The last two need a launch.\n"));
  }
}

void Stepper::pause_before(const DriverCall& call) {
  if (call.kind == CallKind::kKernelLaunch || timeline::is_trivial_call(call.name)) return;
  const std::lock_guard lock(mutex_);
  if (last_order_ != Order::kContinue && last_order_ != Order::kLaunch)
    last_order_ = ask(call_text(call), false);
}

bool Stepper::wants(const Offer& offer) {
  const std::lock_guard lock(mutex_);
  if (last_order_ == Order::kContinue) return false;
  std::string text = fmt::format("launch {}: {}<<<({}), ({}), {}>>>", offer.number,
                                 as_written(demangle(offer.symbol)), fmt::join(offer.grid, ", "),
                                 fmt::join(offer.block, ", "), offer.shared_bytes);
  size_t number = 0;
  for (const std::string& argument : argument_texts(offer.with_arguments()))
    text += fmt::format("\n  {}: {}", ++number, argument);
  last_order_ = ask(text, true);
  if (last_order_ < Order::kCapture) return false;
  orders_[offer.number] = last_order_;
  return true;
}

void Stepper::note_saved(const Attempt& attempt, const std::filesystem::path& file,
                         uint64_t /*cost_ns*/) {
  const std::lock_guard lock(mutex_);
  const format::capture::Capture& capture = attempt.capture;
  const bool explains = orders_[capture.number] == Order::kExplain;
  if (!capture.refusal.empty()) {
    show_step(fmt::format("Launch {} cannot be captured: {}.\n", capture.number, capture.refusal));
  } else if (!explains) {
    return show_step(fmt::format("Launch {} is captured.\n", capture.number));
  } else {
    const Captured explained = run_captured(
        {{request_.explainer, "explain", "-o", fmt::format("launch-{}.wgp", capture.number), file},
         {{"CUDA_INJECTION64_PATH", ""},
          {"NVTX_INJECTION64_PATH", ""},
          {format::kProfileVariable, ""}}});
    show_step(explained.err + explained.out);
  }
  std::filesystem::remove(file);
}

}  // namespace warpglass::collect
