// OpenACC's profiling interface.
#include <fmt/format.h>
#include <sys/types.h>
#include <unwind.h>

#include <array>

#include "collect/directives/regions.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect::directives {
namespace {

// The start of the standard's acc_prof_info.
struct AccEvent {
  int type;
  int valid_bytes;
  int version;
  int device_type;
  int device;
  int thread;
  ssize_t async;
  ssize_t queue;
  const char* file;
  const char* function;
  int line;
};

// Each one's end has the next number.
constexpr std::array<std::pair<int, const char*>, 5> kAccStarts{{{10, "acc enter data"},
                                                                 {12, "acc exit data"},
                                                                 {14, "acc update"},
                                                                 {16, "acc compute"},
                                                                 {24, "acc wait"}}};

const cuda::LoadedObject* acc_runtime = nullptr;
// A compute construct has events of its own for its data.
thread_local int open_acc_regions = 0;

const void* caller_of_runtime() {
  struct Search {
    bool is_inside = false;
    const void* caller = nullptr;
  } search;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [is_inside, caller] = *static_cast<Search*>(data);
        const auto* const address = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
        if (acc_runtime->holds(address)) {
          is_inside = true;
        } else if (is_inside) {
          caller = address;
          return _URC_END_OF_STACK;
        }
        return _URC_NO_REASON;
      },
      &search);
  return search.caller;
}

// GCC gives no file or line.
std::string place_of(const AccEvent& event) {
  if (event.valid_bytes > static_cast<int>(offsetof(AccEvent, line)) && event.file != nullptr &&
      event.line > 0) {
    const std::string_view path = event.file;
    return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), event.line);
  }
  return acc_runtime != nullptr ? place_of_call(caller_of_runtime()) : "";
}

void on_acc_start(const AccEvent* event) {
  if (open_acc_regions++ != 0) return;
  for (const auto& [type, directive] : kAccStarts) {
    if (type == event->type) begin_region("OpenACC", directive, place_of(*event));
  }
}

void on_acc_end() {
  if (open_acc_regions == 0) return;
  if (--open_acc_regions == 0) end_region("OpenACC");
}

}  // namespace

void register_with_openacc(void (*register_callback)(int event, void* callback, int mode)) {
  cuda::visit_loaded_objects([&](const cuda::LoadedObject& object) {
    if (object.holds(reinterpret_cast<void*>(register_callback)))
      acc_runtime = new cuda::LoadedObject(object);
  });
  for (const auto& [type, directive] : kAccStarts) {
    register_callback(type, reinterpret_cast<void*>(&on_acc_start), 0);
    register_callback(type + 1, reinterpret_cast<void*>(&on_acc_end), 0);
  }
}

}  // namespace warpglass::collect::directives
