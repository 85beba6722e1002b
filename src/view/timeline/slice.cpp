#include "view/timeline/slice.h"

#include <iterator>
#include <sstream>

#include "base/error.h"
#include "base/spelling.h"
#include "view/page/table_json.h"

namespace warpglass::view {
namespace {

namespace timeline = profile::timeline;
using timeline::Interval;

constexpr size_t kMaxLinked = 40;
constexpr unsigned kIndexBits = 32;

// Cuts tracks into boxes and levels, and writes those and the details of items.
class SliceWriter {
 public:
  explicit SliceWriter(const TrackList& list) : list_(list) {}

  void cut(uint32_t place, const TimeWindow& window, const NameTest& wanted = {}) {
    const ListedTrack& track = list_.tracks().at(place);
    if (track.intervals != nullptr) {
      for (const auto& box : boxes_of(*track.intervals, window, wanted)) add_box(place, box);
    } else {
      for (const auto& level : levels_of(*track.samples, window, track.held_until_ns))
        levels_.emplace_back(place, level);
    }
  }
  void add_box(uint32_t place, const IntervalBox& box) { boxes_.emplace_back(place, box); }
  [[nodiscard]] size_t size() const { return boxes_.size() + levels_.size(); }

  [[nodiscard]] const std::string& name_of(const Interval& interval) const {
    const std::string& name = list_.timeline().names[interval.name];
    if (interval.kind != timeline::Kind::kKernel) return name;
    const auto label = list_.kernel_labels().find(name);
    return label != list_.kernel_labels().end() ? label->second : name;
  }

  void write_picture(TableJson& json) {
    json.add(
        {"boxes",
         {"track", "row", "start", "end", "name", "look", "count", "busy_ns", "item"},
         [&](const RowVisitor& visit) {
           for (const auto& [place, box] : boxes_) {
             visit({place, uint64_t{box.chief->row}, box.start_ns, box.end_ns, name_of(*box.chief),
                    look_of(box.chief->kind), box.count, box.busy_ns, item_of(place, *box.chief)});
           }
         }},
        TableJson::Rows::kAll);
    json.add({"levels",
              {"track", "start", "end", "low", "mean", "high"},
              [&](const RowVisitor& visit) {
                for (const auto& [place, level] : levels_) {
                  visit({place, level.start_ns, level.end_ns, level.low, level.mean, level.high});
                }
              }},
             TableJson::Rows::kAll);
  }

  void write_details(TableJson& json) {
    json.add({"facts",
              {"of", "label", "text"},
              [&](const RowVisitor& visit) {
                for (const auto& [place, box] : boxes_) visit_facts(place, *box.chief, visit);
              }},
             TableJson::Rows::kAll);
    json.add({"linked",
              {"of", "item", "track", "row", "start", "end", "name", "kernel"},
              [&](const RowVisitor& visit) {
                for (const auto& [place, box] : boxes_) visit_linked(place, *box.chief, visit);
              }},
             TableJson::Rows::kAll);
  }

 private:
  [[nodiscard]] uint64_t item_of(uint32_t place, const Interval& interval) const {
    return uint64_t{place} << kIndexBits | list_.tracks()[place].intervals->index_of(interval);
  }
  [[nodiscard]] const timeline::Process& process_of(uint32_t place) const {
    return list_.timeline().processes[list_.tracks()[place].process];
  }

  void visit_facts(uint32_t place, const Interval& interval, const RowVisitor& visit) const {
    const timeline::Track& track = *list_.tracks()[place].intervals;
    const timeline::Process& process = process_of(place);
    const timeline::IntervalRef where{list_.tracks()[place].in_process, track.index_of(interval)};
    for (const auto& [label, value] : list_.timeline().describe(process, where)) {
      const auto* number = std::get_if<uint64_t>(&value);
      visit({item_of(place, interval), label,
             number != nullptr ? analysis::Cell(*number) : std::get<std::string>(value)});
    }
  }

  void visit_linked(uint32_t place, const Interval& interval, const RowVisitor& visit) {
    const timeline::Process& process = process_of(place);
    const auto visit_one = [&](uint32_t track, const Interval& other) {
      visit({item_of(place, interval), item_of(track, other), track, uint64_t{other.row},
             other.start_ns, other.end_ns, name_of(other),
             cell_if(other.kind == timeline::Kind::kKernel, list_.timeline().names[other.name])});
    };
    size_t count = 0;
    const auto visit_place = [&](timeline::IntervalRef other) {
      if (++count > kMaxLinked) return;
      visit_one(list_.place_of(process.tracks[other.track]), process.at(other));
    };
    visit_one(place, interval);
    if (list_.tracks()[place].intervals->kind == timeline::TrackKind::kCalls) {
      process.visit_work(interval, visit_place);
    } else if (interval.link) {
      visit_place(interval.link);
    }
  }

  const TrackList& list_;
  std::vector<std::pair<uint32_t, IntervalBox>> boxes_;
  std::vector<std::pair<uint32_t, SampleLevel>> levels_;
};

// Gives how many tracks had room.
size_t cut_all(SliceWriter& writer, size_t tracks, const TimeWindow& window) {
  uint32_t place = 0;
  while (place < tracks && writer.size() <= SavedTimeline::kMaxBoxes) writer.cut(place++, window);
  return place;
}

}  // namespace

std::string slice_tables(const TrackList& list, uint32_t first, uint32_t count,
                         const TimeWindow& window, std::string_view search) {
  SliceWriter writer(list);
  std::istringstream text(lower_case(search));
  const std::vector words(std::istream_iterator<std::string>(text), {});
  std::vector<std::optional<bool>> matches(words.empty() ? 0 : list.timeline().names.size());
  const NameTest wanted = [&](const Interval& interval) {
    std::optional<bool>& match = matches[interval.name];
    if (!match) {
      const std::string name = lower_case(writer.name_of(interval));
      match = std::ranges::all_of(
          words, [&](const std::string& word) { return name.find(word) != std::string::npos; });
    }
    return *match;
  };
  for (uint32_t place = first; place < first + count; ++place)
    writer.cut(place, window, words.empty() ? NameTest() : wanted);
  TableJson json;
  writer.write_picture(json);
  return json.text();
}

std::string item_tables(const TrackList& list, uint64_t item) {
  const uint64_t place = item >> kIndexBits;
  const auto index = static_cast<uint32_t>(item);
  const timeline::Track* track =
      place < list.tracks().size() ? list.tracks()[place].intervals : nullptr;
  if (track == nullptr || index >= track->intervals.size()) fail("the timeline has no such event");
  SliceWriter writer(list);
  writer.add_box(place, {.chief = &track->intervals[index]});
  TableJson json;
  writer.write_details(json);
  return json.text();
}

SavedTimeline save_timeline(const TrackList& list) {
  constexpr uint64_t kMostPixels = uint64_t{1} << 20;
  constexpr uint64_t kFewestPixels = 500;
  const uint64_t end_ns = list.timeline().end_ns;
  TimeWindow window{.end_ns = end_ns};
  while (true) {
    SliceWriter writer(list);
    const size_t tracks = cut_all(writer, list.tracks().size(), window);
    if (writer.size() <= SavedTimeline::kMaxBoxes || window.pixel_ns > end_ns / kFewestPixels) {
      TableJson json;
      writer.write_picture(json);
      writer.write_details(json);
      return {json.text(), window.pixel_ns * IntervalBox::kWidestPixels, tracks};
    }
    window.pixel_ns = std::max(2 * window.pixel_ns, end_ns / kMostPixels + 1);
  }
}

}  // namespace warpglass::view
