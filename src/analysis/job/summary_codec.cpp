#include "analysis/job/summary_codec.h"

#include "analysis/job/summary_fields.h"
#include "format/fields.h"

namespace warpglass::analysis::job {
namespace {

namespace host = profile::host;
using timeline::kNone, timeline::NameId, timeline::Process, timeline::Timeline;
using Processes = std::span<const Process* const>;

constexpr uint32_t kMainThread = 1;
constexpr uint32_t kOtherThread = 2;

uint64_t first_start_ns(Processes processes) {
  return std::ranges::min(processes, {}, &Process::start_ns)->start_ns;
}

// A summary numbers GPUs as its processes list them.
std::vector<uint32_t> gpus_of(Processes processes) {
  std::vector<uint32_t> gpus;
  for (const Process* process : processes) {
    for (const auto& [ordinal, gpu] : process->gpus) gpus.push_back(gpu);
  }
  return gpus;
}

class SummaryWriter : public format::FieldWriter {
 public:
  explicit SummaryWriter(Processes processes) : start_ns_(first_start_ns(processes)) {
    for (const Process* each : processes) process_indexes_.emplace(each, process_indexes_.size());
    uint32_t index = 0;
    for (const uint32_t each : gpus_of(processes)) gpu_indexes_.emplace(each, index++);
  }

  void each(auto& items, auto list_item) {
    (*this)(items.size());
    for (auto& item : items) list_item(item);
  }
  void entries(auto& map, auto list_entry) {
    each(map, [&](auto& entry) {
      auto key = entry.first;
      list_entry(key, entry.second);
    });
  }
  void names(const auto&... ids) { (*this)(ids...); }
  void origin(uint32_t id) { (*this)(id); }
  void time(uint64_t time_ns) { difference(time_ns, start_ns_); }
  void process(const Process* of) { (*this)(process_indexes_.at(of)); }
  void process_or_none(const Process* of) {
    index(of != nullptr ? process_indexes_.at(of) : kNone);
  }
  void gpu(uint32_t id) { (*this)(gpu_indexes_.at(id)); }
  void gpu_or_none(uint32_t id) { index(id != kNone ? gpu_indexes_.at(id) : kNone); }

 private:
  uint64_t start_ns_;
  std::unordered_map<const Process*, uint32_t> process_indexes_;
  std::unordered_map<uint32_t, uint32_t> gpu_indexes_;
};

class SummaryReader : public format::FieldReader {
 public:
  SummaryReader(ByteView summary, Processes processes)
      : FieldReader(summary),
        processes_(processes),
        start_ns_(first_start_ns(processes)),
        gpus_(gpus_of(processes)) {}

  template <typename Map>
  void entries(Map& map, auto list_entry) {
    repeat([&] {
      typename Map::key_type key{};
      typename Map::mapped_type value{};
      list_entry(key, value);
      map.emplace(key, std::move(value));
    });
  }
  void repeat(auto read_item) {
    uint32_t count = 0;
    for ((*this)(count); count > 0; --count) read_item();
  }
  auto one_of(const auto& items) {
    uint32_t at = 0;
    (*this)(at);
    return item_at(items, at);
  }
  void names(auto&... ids) { ((ids = one_of(name_ids)), ...); }
  void origin(uint32_t& id) { id = one_of(origin_ids); }
  void time(uint64_t& time_ns) {
    difference(time_ns, start_ns_);
    if (static_cast<int64_t>(time_ns) < 0) time_ns = 0;
  }
  void process(const Process*& of) { of = one_of(processes_); }
  void process_or_none(const Process*& of) { of = one_or(processes_, nullptr); }
  void gpu(uint32_t& id) { id = one_of(gpus_); }
  void gpu_or_none(uint32_t& id) { id = one_or(gpus_, kNone); }

  // In the timeline, by those in the summary.
  std::vector<NameId> name_ids;
  std::vector<uint32_t> origin_ids;

 private:
  template <typename Items>
  static Items::value_type item_at(const Items& items, uint32_t at) {
    require(at < items.size(), "an id is not defined");
    return items[at];
  }
  template <typename Items>
  Items::value_type one_or(const Items& items, Items::value_type none) {
    uint32_t at = 0;
    index(at);
    return at == kNone ? none : item_at(items, at);
  }

  Processes processes_;
  uint64_t start_ns_;
  std::vector<uint32_t> gpus_;
};

void write_contexts(const host::Contexts& contexts, SummaryWriter& field) {
  std::unordered_map<const host::Function*, uint32_t> functions;
  std::unordered_map<std::string_view, uint32_t> files;
  field(contexts.size() - 1);
  for (host::ContextId id = 1; id < contexts.size(); ++id) {
    const host::Context& context = contexts[id];
    // Each function and file is spelled out where it first comes.
    const auto [function, is_new_function] =
        functions.try_emplace(context.function, functions.size());
    const auto [file, is_new_file] = files.try_emplace(context.file, files.size());
    field(context.caller, context.line, function->second, file->second);
    if (is_new_function) {
      field(context.function->name, context.function->module, context.function->inputs);
      field.kind(context.function->role, host::Function::Role::kRange);
    }
    if (is_new_file) field(std::string(context.file));
  }
}

std::vector<host::ContextId> read_contexts(SummaryReader& field, host::Contexts& contexts) {
  std::vector<host::ContextId> ids{host::kThreadStart};
  std::vector<const host::Function*> functions;
  std::vector<std::string_view> files;
  field.repeat([&] {
    host::Context context{field.one_of(ids)};
    uint32_t function = 0;
    uint32_t file = 0;
    field(context.line, function, file);
    SummaryReader::require(function <= functions.size() && file <= files.size(),
                           "an id is not defined");
    if (function == functions.size()) {
      host::Function spelled;
      field(spelled.name, spelled.module, spelled.inputs);
      field.kind(spelled.role, host::Function::Role::kRange);
      functions.push_back(contexts.function(spelled));
    }
    if (file == files.size()) {
      std::string path;
      field(path);
      files.push_back(contexts.file(path));
    }
    context.function = functions[function];
    context.file = files[file];
    ids.push_back(contexts.add(context));
  });
  return ids;
}

void write_work(const host::Host& host, SummaryWriter& field) {
  write_contexts(host.contexts, field);
  std::vector<std::pair<uint32_t, const host::Work*>> all{{0, &host.work_without_stack}};
  for (const auto& [key, process] : host.processes) {
    for (const auto& [id, thread] : process.threads)
      all.emplace_back(id == process.pid ? kMainThread : kOtherThread, &thread.work);
  }
  field.each(all, [&](const auto& of_thread) {
    field(of_thread.first);
    field.each(*of_thread.second, [&](const auto& entry) {
      field(entry.first.context, entry.first.name, entry.first.kind, entry.second.launches,
            entry.second.gpu_ns);
    });
  });
}

// The host's tree merges processes of one name anyway, so one stands for all.
host::Work& work_of_thread(host::Host& host, uint32_t thread) {
  if (thread == 0) return host.work_without_stack;
  host::Process& process = host.processes[{}];
  process.pid = kMainThread;
  process.threads[kMainThread].name = host::Process::kOnlyPython;
  return process.threads[thread].work;
}

void read_work(SummaryReader& field, host::Host& host) {
  const std::vector<host::ContextId> contexts = read_contexts(field, host.contexts);
  field.repeat([&] {
    uint32_t thread = 0;
    field(thread);
    host::Work& work = work_of_thread(host, thread);
    field.repeat([&] {
      host::WorkKey key{field.one_of(contexts)};
      host::WorkSum more;
      field.names(key.name);
      field.kind(key.kind, timeline::Kind::kOther);
      field(more.launches, more.gpu_ns);
      host::WorkSum& sum = work[key];
      sum = {sum.launches + more.launches, sum.gpu_ns + more.gpu_ns};
    });
  });
}

void list_gpus(auto& field, std::vector<uint32_t>& gpus) {
  field.each(gpus, [&](uint32_t& gpu) { field.gpu(gpu); });
}

}  // namespace

Bytes encode_summary(Sums& sums, const Timeline& timeline, Processes processes,
                     const host::Host& host) {
  SummaryWriter field(processes);
  std::vector<uint32_t> gpus;
  gpus.reserve(sums.uses.gpus.size() + sums.sensors.gpus.size());
  for (const timeline::GpuUse& use : sums.uses.gpus) gpus.push_back(use.gpu);
  for (const GpuSensorSum& sum : sums.sensors.gpus) gpus.push_back(sum.gpu);
  list_gpus(field, gpus);
  field(timeline.names.size());
  for (NameId id = 0; id < timeline.names.size(); ++id) field(timeline.names[id]);
  field.each(timeline.origins, [&](timeline::Origin origin) { list(field, origin); });
  list(field, sums);
  write_work(host, field);
  return field.take();
}

Sums decode_summary(ByteView summary, Timeline& timeline, Processes processes, host::Host& host) {
  SummaryReader field(summary, processes);
  std::vector<uint32_t> gpus;
  list_gpus(field, gpus);
  std::string name;
  field.repeat([&] {
    field(name);
    field.name_ids.push_back(timeline.names.add(name));
  });
  field.repeat([&] {
    timeline::Origin origin;
    list(field, origin);
    field.origin_ids.push_back(timeline.add_origin(origin));
  });
  Sums sums;
  list(field, sums);
  read_work(field, host);
  return sums;
}

std::vector<uint32_t> gpus_in_summary(ByteView summary, const Process& process) {
  const Process* const only = &process;
  SummaryReader field(summary, {&only, 1});
  std::vector<uint32_t> gpus;
  list_gpus(field, gpus);
  return gpus;
}

}  // namespace warpglass::analysis::job
