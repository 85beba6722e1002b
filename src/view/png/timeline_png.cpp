#include "view/png/timeline_png.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/wording.h"
#include "view/png/drawing.h"
#include "view/threads/colours.h"
#include "view/timeline/boxes.h"
#include "view/timeline/working_span.h"

namespace warpglass::view {
namespace {

constexpr int kTimelineWidth = 1600, kMargin = 24;
constexpr int kTracksLeft = 250, kTracksWidth = kTimelineWidth - kTracksLeft - 2 * kMargin;
constexpr int kTracksTop = 72, kMostTracksHeight = 1600, kFooterHeight = 140;
constexpr int kRowHeight = 20, kMostRows = 4;

// A track; or the idle gaps of the stream's GPU; or the heading of the track's group.
struct DrawnLine {
  enum class Kind : uint8_t { kTrack, kGaps, kHeading };
  Kind kind;
  const ListedTrack* track;
  int top;
  int height;
};

bool is_stream(const ListedTrack& track) {
  return track.intervals != nullptr &&
         track.intervals->kind == profile::timeline::TrackKind::kStream;
}

struct TimelineLayout {
  TimelineLayout(const TrackList& list, bool has_gaps, bool only_streams) {
    const ListedTrack* last = nullptr;
    for (const ListedTrack& track : list.tracks()) {
      if ((only_streams && !is_stream(track)) || bottom > kTracksTop + kMostTracksHeight) {
        ++left_out;
        continue;
      }
      const bool opens_group =
          last == nullptr || last->process != track.process || last->group != track.group;
      if (opens_group) add(DrawnLine::Kind::kHeading, track, 1);
      if (has_gaps && is_stream(track) && (opens_group || !is_stream(*last)))
        add(DrawnLine::Kind::kGaps, track, 1);
      add(DrawnLine::Kind::kTrack, track,
          track.intervals != nullptr ? std::min<int>(track.intervals->rows, kMostRows) : 2);
      last = &track;
    }
  }

  void add(DrawnLine::Kind kind, const ListedTrack& track, int rows) {
    lines.push_back({kind, &track, bottom, rows * kRowHeight + 6});
    bottom += lines.back().height;
  }

  std::vector<DrawnLine> lines;
  int bottom = kTracksTop;
  size_t left_out = 0;
};

// It draws as viewer/src/timeline/paint.ts does.
class TimelinePainter {
 public:
  TimelinePainter(const TrackList& list, const analysis::TimelineSummary& summary, Canvas& canvas)
      : list_(list), summary_(summary), canvas_(canvas) {
    const auto [start_ns, end_ns] = working_span(summary);
    window_ = {start_ns, std::max(end_ns, start_ns + 1), (end_ns - start_ns) / kTracksWidth};
    scale_ = {kTracksLeft, kTracksWidth, static_cast<double>(start_ns),
              static_cast<double>(window_.end_ns)};
    for (const auto& kernel : summary.totals.kernels) {
      if (leading_.size() < kPalette.size()) leading_.push_back(kernel.name);
    }
  }

  void draw_title(size_t left_out) {
    const std::string more =
        left_out != 0 ? fmt::format(", without {}", analysis::counted(left_out, "more track")) : "";
    canvas_.write(fmt::format("{} of a timeline of {}{}",
                              analysis::duration_text(window_.end_ns - window_.start_ns),
                              analysis::duration_text(summary_.model.end_ns), more),
                  kMargin, 30, {kInk, 18});
    draw_time_axis(canvas_, scale_, kTracksTop - 32);
  }

  void draw(const DrawnLine& line) {
    const ListedTrack& track = *line.track;
    canvas_.fill(kMargin, line.top + line.height - 1, kTimelineWidth - 2 * kMargin, 1, kRule);
    if (line.kind == DrawnLine::Kind::kHeading) {
      const auto& processes = summary_.model.processes;
      const std::string process =
          processes.size() > 1 ? processes[track.process].label() + " · " : "";
      canvas_.fill(kMargin, line.top, kTimelineWidth - 2 * kMargin, line.height - 1, kDesk);
      canvas_.write(analysis::printable(process + track.group), kMargin + 6, line.top + 18,
                    {kInk, 13});
    } else if (line.kind == DrawnLine::Kind::kGaps) {
      draw_gaps(line);
    } else if (track.intervals != nullptr) {
      draw_boxes(line);
    } else {
      draw_levels(line);
    }
  }

  void draw_legend(int top) {
    constexpr int kColumns = 3, kColumnWidth = (kTimelineWidth - 2 * kMargin) / kColumns;
    for (int at = 0; at < static_cast<int>(leading_.size()); ++at) {
      const int left = kMargin + at % kColumns * kColumnWidth, baseline = top + at / kColumns * 24;
      draw_swatch(canvas_, left, baseline, kPalette[at]);
      canvas_.write(label_of(leading_[at]), left + 24, baseline, {kInk, 13, 0, kColumnWidth - 36});
    }
  }

 private:
  void write_name(const DrawnLine& line, std::string_view name) {
    canvas_.write(analysis::shortened(analysis::printable(name), 32), kMargin + 16, line.top + 18,
                  {kInk, 12, 0, kTracksLeft - kMargin - 22});
  }

  void fill_span(const profile::timeline::Span& span, int top, int height, Rgb colour,
                 std::string_view name) {
    constexpr int kLetterWidth = 7;
    const int left = scale_.x_of(static_cast<double>(span.start_ns));
    const int width = scale_.x_of(static_cast<double>(span.end_ns)) - left;
    canvas_.fill(left, top, width > 3 ? width - 1 : std::max(width, 1), height, colour);
    const size_t room = std::max(width / kLetterWidth - 1, 0);
    if (room < std::min<size_t>(analysis::text_width(name), 16)) return;
    const bool is_light =
        (colour >> 16) * 299 + (colour >> 8 & 255) * 587 + (colour & 255) * 114 > 135'000;
    canvas_.write(analysis::shortened(name, room), left + 4, top + 14,
                  {is_light ? kInk : kPaper, 11, 0, width - 6});
  }

  void draw_gaps(const DrawnLine& line) {
    write_name(line, "Idle (grey: start-up, recording)");
    for (const analysis::timeline::Gap& gap : summary_.uses.long_gaps) {
      if (gap.gpu != line.track->intervals->gpu || gap.end_ns < window_.start_ns ||
          gap.start_ns > window_.end_ns)
        continue;
      fill_span({gap.start_ns, gap.end_ns}, line.top + 3, kRowHeight - 1,
                is_lost(gap) ? kBad : kFinished, analysis::duration_text(gap.duration_ns()));
    }
  }

  void draw_boxes(const DrawnLine& line) {
    write_name(line, line.track->intervals->name);
    for (const IntervalBox& box : boxes_of(*line.track->intervals, window_, {})) {
      if (box.chief->row >= kMostRows) continue;
      const double busy = analysis::ratio(box.busy_ns, box.end_ns - box.start_ns).value_or(1);
      const int height = std::clamp(static_cast<int>(busy * kRowHeight), 5, kRowHeight - 1);
      fill_span({box.start_ns, box.end_ns},
                line.top + 2 + (box.chief->row + 1) * kRowHeight - height, height,
                colour_of(*box.chief), label_of(box.chief->name));
    }
  }

  void draw_levels(const DrawnLine& line) {
    const profile::timeline::Series& series = *line.track->samples;
    const std::vector<SampleLevel> levels = levels_of(series, window_, line.track->held_until_ns);
    double peak = series.unit == "%" ? 100 : 1;
    for (const SampleLevel& level : levels) peak = std::max(peak, level.mean);
    write_name(line, series.name);
    canvas_.write(fmt::format("0 to {:.0f} {}", peak, series.unit), kMargin + 16, line.top + 34,
                  {kFaintInk, 11});
    for (const SampleLevel& level : levels) {
      const int left = scale_.x_of(static_cast<double>(level.start_ns));
      const auto height = static_cast<int>(std::max(level.mean, 0.0) / peak * (line.height - 6));
      canvas_.fill(left, line.top + line.height - 3 - height,
                   scale_.x_of(static_cast<double>(level.end_ns)) - left, height, kWaiting);
    }
  }

  [[nodiscard]] std::string label_of(profile::timeline::NameId id) const {
    const std::string& name = summary_.model.names[id];
    const auto label = list_.kernel_labels().find(name);
    return label != list_.kernel_labels().end() ? label->second : analysis::printable(name);
  }

  // Only the kernels of the legend have a full colour.
  [[nodiscard]] Rgb colour_of(const profile::timeline::Interval& interval) const {
    const std::string_view look = look_of(interval.kind);
    if (look != "named") return look == "wait" ? kWaiting : kOther;
    const auto leader = std::ranges::find(leading_, interval.name);
    if (leader != leading_.end()) return kPalette[leader - leading_.begin()];
    return blend(kPaper, kPalette[interval.name % kPalette.size()], 0.35);
  }

  const TrackList& list_;
  const analysis::TimelineSummary& summary_;
  Canvas& canvas_;
  TimeWindow window_;
  TimeScale scale_{};
  std::vector<profile::timeline::NameId> leading_;  // the kernels that take the most time
};

}  // namespace

Bytes make_timeline_png(const TrackList& list, const analysis::TimelineSummary& summary,
                        const std::vector<std::string>& caveats) {
  TimelineLayout layout(list, summary.has_every_kernel, false);
  if (layout.left_out != 0 && std::ranges::any_of(list.tracks(), is_stream))
    layout = TimelineLayout(list, summary.has_every_kernel, true);
  Canvas canvas(kTimelineWidth, layout.bottom + kFooterHeight, kPaper);
  TimelinePainter painter(list, summary, canvas);
  painter.draw_title(layout.left_out);
  for (const DrawnLine& line : layout.lines) painter.draw(line);
  painter.draw_legend(layout.bottom + 32);
  draw_caveats(canvas, caveats, kMargin, layout.bottom + kFooterHeight - 16);
  return canvas.png();
}

}  // namespace warpglass::view
