#include "profile/timeline/reader.h"

#include "base/error.h"
#include "format/timeline/codec.h"
#include "profile/host/origins.h"
#include "profile/profile.h"
#include "profile/sensors/sensors.h"
#include "profile/timeline/file_reader.h"

namespace warpglass::profile::timeline {

class Reader::State {
 public:
  State(const Profile& profile, Timeline& timeline, host::Host& host)
      : profile_(profile), timeline_(timeline) {
    timeline.stretch = {};
    for (Process& process : timeline.processes) {
      Source& source = sources.emplace_back(process, dictionary_);
      attempt(source, [&] { list_chunks(source); });
      if (process.has_python || host.has_sampled(process))
        source.origins.emplace(process, source.python, host, timeline);
    }
    sensors.sort();
    std::ranges::stable_sort(batches_, {}, &PendingBatch::first_ns);
  }

  bool next(size_t records) {
    if (timeline_.is_last_stretch()) return false;
    size_t held = 0;
    if (timeline_.stretch.end_ns != 0) {
      for (Source& source : sources) {
        const FileReader::Kept kept = source.records.end_stretch(timeline_);
        held += kept.intervals;
        source.python.drop_before(source.process, kept.first_call, kept.whole_from_ns);
      }
    }
    // What is held is gone through again in each stretch, so it must not be the most of one.
    read_batches(std::max(records, held));
    for (Source& source : sources) {
      source.records.make_tracks(timeline_.stretch);
      if (!source.origins) continue;
      read_python(source);
      source.origins->join_stretch();
    }
    sensors.note_work(timeline_);
    return true;
  }

  struct Source {
    Source(Process& of, Dictionary& dictionary) : process(of), records(of, dictionary) {}

    Process& process;
    FileReader records;
    std::deque<format::ChunkPlace> python_chunks;  // those that are yet to be read
    python::PythonFile python;
    std::optional<host::OriginJoiner> origins;
    Damage damage;
  };

  std::deque<Source> sources;
  Sensors sensors;
  uint64_t all_bytes = 0;
  uint64_t read_bytes = 0;

 private:
  struct PendingBatch {
    uint64_t first_ns;
    Source* source;
    format::ChunkPlace place;
  };

  static void attempt(Source& source, auto step) {
    try {
      step();
    } catch (const Error& error) {
      if (source.damage.chunks++ == 0) source.damage.first = error.what();
    }
  }

  // Only one file is open at a time, since there may be more than the system allows.
  format::ChunkReader& file_of(const Source& source) {
    if (open_source_ != &source) {
      open_source_ = nullptr;
      file_.emplace(profile_.processes[source.process.file].file);
      open_source_ = &source;
    }
    return *file_;
  }

  void list_chunks(Source& source) {
    using enum format::ChunkType;
    format::ChunkReader& file = file_of(source);
    // The file of a program that still runs has grown since the outline was made.
    const uint64_t bytes = profile_.processes[source.process.file].bytes;
    for (auto header = file.next(); header && file.position() <= bytes; header = file.next()) {
      if (header->type == kTimelineBatch) {
        batches_.push_back({source.process.time_of(header->times.first_ns), &source, file.place()});
        all_bytes += header->stored_size;
      } else if (header->type == kPython) {
        source.python_chunks.push_back(file.place());
      } else if (header->type == kTimelineDefinitions) {
        attempt(source,
                [&] { source.records.add(format::timeline::decode_definitions(file.payload())); });
      } else if (header->type == kSensors) {
        attempt(source, [&] {
          sensors.add(source.process, format::decode_sensor_readings(file.payload()));
        });
      }
    }
  }

  // In the order of their first times, so that a long range is there from its start, though it was
  // written at its end.
  void read_batches(size_t records) {
    // The clocks of the host and the GPU differ a little, and some analyses look ahead.
    constexpr uint64_t kLookaheadNs = 2'000'000;
    Span& stretch = timeline_.stretch = {timeline_.stretch.end_ns, UINT64_MAX};
    for (size_t read = 0; next_batch_ < batches_.size(); ++next_batch_) {
      const auto& [first_ns, source, place] = batches_[next_batch_];
      if (read >= records && first_ns > stretch.start_ns + kLookaheadNs) {
        stretch.end_ns = first_ns - kLookaheadNs;
        return;
      }
      read_bytes += place.header.stored_size;
      attempt(*source, [&, &source = *source, &place = place] {
        decode_batch(file_of(source).payload_at(place), batch_);
        read += record_count(batch_);
        source.records.add(batch_);
      });
    }
    batch_ = {};
  }

  void read_python(Source& source) {
    auto& chunks = source.python_chunks;
    const auto payload = [&](const format::ChunkPlace& place) {
      return file_of(source).payload_at(place);
    };
    const uint64_t last_call = python::last_call_in(timeline_, source.process);
    for (; !chunks.empty() && !source.python.is_past(last_call); chunks.pop_front())
      attempt(source, [&] { source.python.add([&] { return payload(chunks.front()); }); });
    if (!source.python.needs_later_definitions()) return;
    for (const format::ChunkPlace& place : chunks)
      source.python.add_definitions([&] { return payload(place); });
  }

  const Profile& profile_;
  Timeline& timeline_;
  Dictionary dictionary_{timeline_};
  std::vector<PendingBatch> batches_;
  size_t next_batch_ = 0;
  format::timeline::Batch batch_;
  std::optional<format::ChunkReader> file_;
  const Source* open_source_ = nullptr;
};

Reader::Reader(const Profile& profile, std::span<const uint32_t> processes, Timeline& timeline,
               host::Host& host) {
  outline_of(profile).copy_to(timeline, processes);
  state_ = std::make_unique<State>(profile, timeline, host);
}

Reader::~Reader() = default;

bool Reader::next(size_t records) { return state_->next(records); }

double Reader::progress() const {
  return state_->read_bytes == state_->all_bytes
             ? 1
             : static_cast<double>(state_->read_bytes) / static_cast<double>(state_->all_bytes);
}

const Sensors& Reader::sensors() const { return state_->sensors; }

std::vector<Damage> Reader::damage() const {
  std::vector<Damage> all;
  all.reserve(state_->sources.size());
  for (const State::Source& source : state_->sources) all.push_back(source.damage);
  return all;
}

}  // namespace warpglass::profile::timeline
