#include "output/readers.h"

#include <sqlite3.h>
#include <zlib.h>

#include <array>
#include <cmath>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::test {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) fail("broken: {}", rule);
}

// A protobuf message's fields, by number.
struct Message {
  explicit Message(const std::string& bytes) {
    for (protozero::pbf_reader field(bytes); field.next();) {
      const uint32_t tag = field.tag();
      if (field.wire_type() == protozero::pbf_wire_type::varint) {
        numbers[tag] = field.get_uint64();
      } else if (field.wire_type() == protozero::pbf_wire_type::fixed64) {
        fixed[tag].push_back(field.get_fixed64());
      } else {
        texts[tag].push_back(field.get_string());
      }
    }
  }

  [[nodiscard]] std::vector<uint64_t> packed(uint32_t tag) const {
    std::vector<uint64_t> values;
    for (ByteReader list(view_of(text(tag))); !list.at_end();) values.push_back(list.varint());
    return values;
  }

  [[nodiscard]] const std::string& text(uint32_t tag) const { return texts.at(tag).at(0); }

  std::map<uint32_t, uint64_t> numbers;
  std::map<uint32_t, std::vector<uint64_t>> fixed;
  std::map<uint32_t, std::vector<std::string>> texts;
};

std::map<uint64_t, Message> by_id(const std::vector<std::string>& entries) {
  std::map<uint64_t, Message> messages;
  for (const std::string& entry : entries) {
    const Message message(entry);
    require(messages.emplace(message.numbers.at(1), message).second, "ids are unique");
  }
  return messages;
}

std::string gunzipped(const std::string& path) {
  gzFile file = gzopen(path.c_str(), "rb");
  require(file != nullptr && gzdirect(file) == 0, "pprof's file is gzip");
  std::string bytes;
  std::array<char, 4096> part{};
  for (int size = 0; (size = gzread(file, part.data(), part.size())) > 0;) {
    bytes.append(part.data(), size);
  }
  require(gzclose(file) == Z_OK, "the gzip stream ends");
  return bytes;
}

class DatabaseFile {
 public:
  DatabaseFile(const std::string& path, const std::string& format, const std::string& footer)
      : bytes_(read_file(path)) {
    require(text(0) == "HPCTOOLKIT" + format + "\4", "the header names version 4.0");
    require(std::string(bytes_.end() - 8, bytes_.end()) == footer, "the footer is there");
  }

  template <typename T = uint64_t>
  [[nodiscard]] T at(uint64_t offset) const {
    return load<T>(bytes_, offset);
  }

  [[nodiscard]] uint64_t section(int index) const { return at(0x18 + 0x10 * index); }

  [[nodiscard]] std::string text(uint64_t offset) const {
    return reinterpret_cast<const char*>(&bytes_.at(offset));
  }

  // A sparse block's values: visit(the index's key, the value's key, the value).
  template <typename Outer, typename Inner, typename Visit>
  void for_each_value(uint64_t block, Visit visit) const {
    const auto entries = at<Outer>(block + 0x10);
    const uint64_t stride = sizeof(Outer) + 8;
    for (uint64_t entry = at(block + 0x18), left = entries; left-- > 0; entry += stride) {
      require(left == 0 || at<Outer>(entry) < at<Outer>(entry + stride), "the index is sorted");
      const uint64_t end = left == 0 ? at(block) : at(entry + stride + sizeof(Outer));
      int64_t last_key = -1;
      for (uint64_t index = at(entry + sizeof(Outer)); index < end; ++index) {
        const uint64_t value = at(block + 8) + index * (sizeof(Inner) + 8);
        require(at<Inner>(value) > last_key, "the values are sorted");
        last_key = at<Inner>(value);
        visit(at<Outer>(entry), at<Inner>(value), at<double>(value + sizeof(Inner)));
      }
    }
  }

 private:
  Bytes bytes_;
};

using ContextPaths = std::map<uint32_t, std::string>;

void read_contexts(const DatabaseFile& meta, uint64_t parent, const std::string& path,
                   uint32_t line, ContextPaths& functions) {
  for (uint64_t at = meta.at(parent + 8), end = at + meta.at(parent); at < end;
       at += 0x20 + 8 * meta.at<uint8_t>(at + 0x17)) {
    if (meta.at<uint8_t>(at + 0x16) == 2) {
      read_contexts(meta, at, path, meta.at<uint32_t>(at + 0x28), functions);
      continue;
    }
    const std::string own = path_step(path, meta.text(meta.at(meta.at(at + 0x20))), line);
    require(functions.emplace(meta.at<uint32_t>(at + 0x10), own).second, "ids are unique");
    read_contexts(meta, at, own, 0, functions);
  }
}

std::map<uint16_t, std::string> read_metric_names(const DatabaseFile& meta) {
  std::map<uint16_t, std::string> names;
  const uint64_t section = meta.section(2);
  for (uint32_t index = 0; index < meta.at<uint32_t>(section + 8); ++index) {
    const uint64_t metric = meta.at(section) + index * meta.at<uint8_t>(section + 0xc);
    for (uint16_t nth = 0; nth < meta.at<uint16_t>(metric + 0x1a); ++nth) {
      const uint64_t summary = meta.at(metric + 0x10) + nth * meta.at<uint8_t>(section + 0xe);
      names[meta.at<uint16_t>(summary + 0x12)] =
          meta.text(meta.at(metric)) + " " + meta.text(meta.at(meta.at(summary)));
    }
  }
  return names;
}

void read_trace_lines(const DatabaseFile& file, const ContextPaths& functions, Timelines& totals) {
  const uint64_t section = file.section(0);
  require(file.at<uint32_t>(section + 8) == totals.threads.size(), "each thread has a line");
  std::map<uint32_t, std::array<uint64_t, 2>> stays;  // calls and time, by context
  for (uint32_t index = 0; index < totals.threads.size(); ++index) {
    const uint64_t header = file.at(section) + index * file.at<uint8_t>(section + 0xc);
    require(file.at<uint32_t>(header) == index + 1, "lines are in the order of the profiles");
    uint64_t since_ns = file.at(section + 0x10);
    uint32_t last = 0;
    for (uint64_t event = file.at(header + 8); event < file.at(header + 0x10); event += 12) {
      const auto context = file.at<uint32_t>(event + 8);
      const uint64_t time_ns = file.at(event);
      require(time_ns >= since_ns && time_ns <= file.at(section + 0x18), "time goes forward");
      if (last != 0) stays[last][1] += time_ns - since_ns;
      if (context > last) ++stays[context][0];
      last = context;
      since_ns = time_ns;
    }
    require(last == 0, "a line ends idle");
  }
  for (const auto& [context, stay] : stays) {
    totals.calls[functions.at(context)] += stay[0];
    if (stay[1] != 0) totals.exclusive_ns[functions.at(context)] += stay[1];
  }
}

}  // namespace

std::string path_step(const std::string& parent, const std::string& function, uint64_t line) {
  return parent.empty() ? function : fmt::format("{}/{}@{}", parent, function, line);
}

std::map<std::string, ByPath> read_pprof(const std::string& file) {
  const Message profile(gunzipped(file));
  const std::vector<std::string>& strings = profile.texts.at(6);
  require(strings.at(0).empty(), "the first string is empty");
  const auto locations = by_id(profile.texts.at(4));
  const auto functions = by_id(profile.texts.at(5));
  std::map<std::string, ByPath> totals;
  for (const std::string& bytes : profile.texts.at(2)) {
    const Message sample(bytes);
    const std::vector<uint64_t> stack = sample.packed(1);
    std::string path;
    uint64_t call_line = 0;
    for (size_t frame = stack.size(); frame-- > 0;) {
      const Message line(locations.at(stack[frame]).text(4));
      path = path_step(path, strings.at(functions.at(line.numbers.at(1)).numbers.at(2)), call_line);
      call_line = line.numbers.at(2);
    }
    size_t column = 0;
    for (const uint64_t value : sample.packed(2)) {
      const Message type(profile.texts.at(1).at(column++));
      if (value != 0) totals[strings.at(type.numbers.at(1))][path] += value;
    }
  }
  return totals;
}

PerfettoTrace read_perfetto(const std::string& file) {
  struct Track {
    std::string name;
    std::vector<std::string> open;
    uint64_t since_ns = 0;
  };
  std::map<uint64_t, Track> tracks;
  std::map<uint64_t, Message> places;
  PerfettoTrace trace;
  const Bytes bytes = read_file(file);
  const Message whole({bytes.begin(), bytes.end()});
  for (const std::string& entry : whole.texts.at(1)) {
    Message packet(entry);
    if (packet.texts.contains(12)) places.merge(by_id(Message(packet.text(12)).texts[4]));
    if (packet.texts.contains(60)) {
      Message track(packet.text(60));
      const std::string parent = track.numbers[5] != 0 ? tracks.at(track.numbers[5]).name : "";
      tracks[track.numbers.at(1)].name = parent + "/" + track.text(2);
      if (track.text(2).starts_with("Thread"))
        trace.threads.push_back(parent + "/" + track.text(2));
    }
    if (!packet.texts.contains(11)) continue;
    Message event(packet.text(11));
    Track& track = tracks.at(event.numbers.at(11));
    const uint64_t time_ns = packet.numbers.at(8);
    require(time_ns >= track.since_ns, "time goes forward on a track");
    for (const uint64_t flow : event.fixed[47])
      trace.flows[flow].emplace_back(track.name.substr(track.name.rfind('/') + 1), time_ns);
    const bool begins = event.numbers.at(9) == 1;
    const std::string top = track.open.empty() ? "" : track.open.back();
    if (!top.empty() && time_ns != track.since_ns)
      trace.exclusive_ns[top] += time_ns - track.since_ns;
    if (!begins && track.name == "/GPU/Launches") {
      trace.launches.push_back({event.numbers.at(11), track.since_ns, time_ns});
    }
    track.since_ns = time_ns;
    if (!begins) {
      require(!track.open.empty(), "an end has a beginning");
      track.open.pop_back();
    } else if (event.numbers.contains(34)) {
      Message& place = places.at(event.numbers[34]);
      ++trace.calls[track.open.emplace_back(path_step(top, place.text(3), place.numbers[4]))];
    } else {
      track.open.emplace_back();
    }
  }
  for (const auto& [id, track] : tracks) require(track.open.empty(), "every slice ends");
  return trace;
}

HpctoolkitDatabase read_hpctoolkit(const std::string& folder) {
  const DatabaseFile meta(folder + "/meta.db", "meta", "_meta.db");
  const uint64_t entry = meta.at(meta.section(3));
  require(meta.at<uint16_t>(entry + 0x14) == 1, "the entry point is the main thread");
  ContextPaths functions;
  read_contexts(meta, entry, "", 0, functions);
  const std::map<uint16_t, std::string> metrics = read_metric_names(meta);
  const auto add = [&](ByPath& totals, uint32_t context, uint16_t metric, double value) {
    if (!functions.contains(context)) return;
    const bool seconds = metrics.at(metric).find("time") != std::string::npos;
    totals[functions[context]] += std::llround(seconds ? value * 1e9 : value);
  };
  const auto is_exclusive_time = [&](uint16_t id) { return metrics.at(id) == "time function"; };

  HpctoolkitDatabase database;
  const DatabaseFile profiles(folder + "/profile.db", "prof", "_prof.db");
  uint64_t section = profiles.section(0);
  for (uint32_t index = 0; index < profiles.at<uint32_t>(section + 8); ++index) {
    const uint64_t block = profiles.at(section) + index * profiles.at<uint8_t>(section + 0xc);
    profiles.for_each_value<uint32_t, uint16_t>(block, [&](auto context, auto id, double value) {
      if (index == 0) add(database.summary[metrics.at(id)], context, id, value);
      if (index == 0 || !is_exclusive_time(id)) return;
      add(database.exclusive_ns_by_thread, context, id, value);
    });
    if (index == 0) continue;
    std::string& name = database.threads.emplace_back();
    const uint64_t tuple = profiles.at(block + 0x20);
    for (uint16_t level = 0; level < profiles.at<uint16_t>(tuple); ++level) {
      const uint64_t id = tuple + 8 + 16 * level;
      const uint64_t kind = meta.at(meta.section(1)) + 8 * profiles.at<uint8_t>(id);
      name += fmt::format("/{} {}", meta.text(meta.at(kind)), profiles.at<uint32_t>(id + 4));
    }
  }

  const DatabaseFile contexts(folder + "/cct.db", "ctxt", "__ctx.db");
  section = contexts.section(0);
  for (uint32_t context = 0; context < contexts.at<uint32_t>(section + 8); ++context) {
    const uint64_t block = contexts.at(section) + context * contexts.at<uint8_t>(section + 0xc);
    contexts.for_each_value<uint16_t, uint32_t>(block, [&](auto id, auto /*thread*/, double value) {
      if (is_exclusive_time(id)) add(database.exclusive_ns_by_context, context, id, value);
    });
  }
  read_trace_lines(DatabaseFile(folder + "/trace.db", "trce", "trace.db"), functions, database);
  return database;
}

std::string query(const std::string& database, const std::string& statement) {
  sqlite3* connection = nullptr;
  sqlite3_open_v2(database.c_str(), &connection, SQLITE_OPEN_READONLY, nullptr);
  std::string rows;
  const auto add_row = [](void* text, int count, char** values, char** /*names*/) {
    for (int column = 0; column < count; ++column) {
      *static_cast<std::string*>(text) += fmt::format(
          "{}{}", values[column] != nullptr ? values[column] : "", column + 1 < count ? '|' : '\n');
    }
    return 0;
  };
  if (sqlite3_exec(connection, statement.c_str(), add_row, &rows, nullptr) != SQLITE_OK) {
    rows = sqlite3_errmsg(connection);
  }
  sqlite3_close(connection);
  return rows;
}

}  // namespace warpglass::test
