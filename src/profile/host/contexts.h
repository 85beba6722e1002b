#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace warpglass::profile::host {

using ContextId = uint32_t;
constexpr ContextId kThreadStart = 0;  // what calls `main`, or a thread's function

struct Function {
  enum class Role : uint8_t {
    kProgram,
    kSystem,  // the C and C++ libraries
    kCuda,    // the runtime and the driver
    kWarpglass,
    kBlockingCall,
    kPython,
    kModule,
    kOperator,
    kRange,
  };
  std::string name;    // demangled; in brackets if it stands for code without a name
  std::string module;  // the file's name, without its folder
  Role role = Role::kProgram;
  std::string inputs;  // of an operator

  [[nodiscard]] bool is_named() const { return !name.starts_with('['); }
};

// A function, as called from one line of another context.
struct Context {
  ContextId caller = kThreadStart;  // less than its own id
  const Function* function = nullptr;
  std::string_view file;  // of the call; empty if that is not known
  uint32_t line = 0;

  bool operator==(const Context&) const = default;
};

// The calling contexts of all processes, each once. Native stacks, Python's, PyTorch's modules and
// operators, and ranges are all levels of them.
class Contexts {
 public:
  Contexts() = default;
  Contexts(const Contexts&) = delete;
  Contexts& operator=(const Contexts&) = delete;

  const Function* function(const Function& wanted);
  std::string_view file(const std::string& path) { return *files_.insert(path).first; }
  // Its function and file must come from the two above.
  ContextId add(const Context& context);

  // The path to `context`, without its part up to `base`, as if `onto` had called it.
  ContextId graft(ContextId onto, ContextId context, ContextId base = kThreadStart);

  const Context& operator[](ContextId id) const { return contexts_[id]; }
  [[nodiscard]] size_t size() const { return contexts_.size(); }

  // The innermost context that is not the system's, as `load` for a `read` in a std::ifstream, and
  // the context that it calls there. Both are kThreadStart if there is none.
  struct Site {
    ContextId function = kThreadStart;
    ContextId callee = kThreadStart;
  };
  [[nodiscard]] Site responsible_for(ContextId id) const;

 private:
  struct Hash {
    size_t operator()(const Context& context) const noexcept {
      return std::hash<const void*>()(context.function) + context.line +
             context.caller * 0x9E3779B97F4A7C15;
    }
  };

  std::map<std::tuple<std::string, std::string, Function::Role, std::string>, Function> functions_;
  std::set<std::string> files_;
  std::vector<Context> contexts_{1};
  std::unordered_map<Context, ContextId, Hash> ids_;
  std::map<std::tuple<ContextId, ContextId, ContextId>, ContextId> grafts_;
};

}  // namespace warpglass::profile::host
