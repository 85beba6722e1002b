#include "collect/python/module_names.h"

#include <unordered_set>
#include <utility>

namespace warpglass::collect::python {
namespace {

using Object = const Address*;

// All are in Python's stable interface, so one build serves every version.
struct PythonFunctions {
#define PYTHON_FUNCTION(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = reinterpret_cast<decltype(name)>(find_in_python(#name))
  PYTHON_FUNCTION(PyGILState_Ensure, int());
  PYTHON_FUNCTION(PyGILState_Release, void(int));
  PYTHON_FUNCTION(PyGC_Disable, int());
  PYTHON_FUNCTION(PyGC_Enable, int());
  PYTHON_FUNCTION(PyErr_Fetch, void(Object*, Object*, Object*));
  PYTHON_FUNCTION(PyErr_Restore, void(Object, Object, Object));
  PYTHON_FUNCTION(PyErr_Clear, void());
  PYTHON_FUNCTION(PyObject_GenericGetDict, Object(Object, void*));
  PYTHON_FUNCTION(PyDict_GetItemString, Object(Object, const char*));
  PYTHON_FUNCTION(PyDict_Next, int(Object, ssize_t*, Object*, Object*));
  PYTHON_FUNCTION(PyWeakref_NewRef, Object(Object, Object));
  PYTHON_FUNCTION(Py_DecRef, void(Object));
#undef PYTHON_FUNCTION
};

const PythonFunctions& python_functions() {
  static const PythonFunctions functions;
  return functions;
}

// While it lives no Python code runs in the process, not even a finalizer, so objects hold still.
class StillInterpreter {
 public:
  StillInterpreter() { python_.PyErr_Fetch(&error_[0], &error_[1], &error_[2]); }
  StillInterpreter(const StillInterpreter&) = delete;
  StillInterpreter& operator=(const StillInterpreter&) = delete;
  ~StillInterpreter() {
    python_.PyErr_Restore(error_[0], error_[1], error_[2]);
    if (collected_garbage_ != 0) python_.PyGC_Enable();
    python_.PyGILState_Release(lock_);
  }

 private:
  const PythonFunctions& python_ = python_functions();
  int lock_ = python_.PyGILState_Ensure();
  int collected_garbage_ = python_.PyGC_Disable();
  std::array<Object, 3> error_{};
};

const char* class_of(Object object) {
  constexpr size_t kType = 1;
  constexpr size_t kName = 3;
  return reinterpret_cast<const char* const*>(object[kType])[kName];
}

// Two models of one class, such as a teacher and its student, must not share their rows.
std::string name_for_outermost(Program& program, Object module) {
  constexpr int kMostOfClass = 1000;
  const std::lock_guard lock(program.mutex);
  std::string name = class_of(module);
  for (int number = 2; number <= kMostOfClass; ++number) {
    const Program::NamedModule* const holder = program.find_module(program.outermost_modules[name]);
    if (holder == nullptr ||
        holder->symbol != program.frames.symbol({0, Frame::Kind::kModule, name, class_of(module)}))
      break;
    name = class_of(module) + ("#" + std::to_string(number));
  }
  program.outermost_modules[name] = reinterpret_cast<Address>(module);
  return name;
}

void name_tree(Program& program, Object root) {
  const PythonFunctions& python = python_functions();
  std::vector<std::pair<Object, std::string>> modules{{root, name_for_outermost(program, root)}};
  std::unordered_set<Object> seen{root};
  for (size_t at = 0; at < modules.size(); ++at) {
    const auto [module, path] = modules[at];
    Object weak_reference = python.PyWeakref_NewRef(module, nullptr);
    const Object attributes = python.PyObject_GenericGetDict(module, nullptr);
    python.PyErr_Clear();
    const Object children =
        attributes ? python.PyDict_GetItemString(attributes, "_modules") : nullptr;
    Object name = nullptr;
    Object child = nullptr;
    for (ssize_t next = 0; children && python.PyDict_Next(children, &next, &name, &child) != 0;) {
      if (!seen.insert(child).second) continue;
      modules.emplace_back(
          child, path + "." + program.interpreter().text_of(reinterpret_cast<Address>(name)));
    }
    if (weak_reference != nullptr) {  // a child may be None
      const std::lock_guard lock(program.mutex);
      Program::NamedModule& named = program.modules[reinterpret_cast<Address>(module)];
      named.symbol = program.frames.symbol({0, Frame::Kind::kModule, path, class_of(module)});
      std::swap(named.weak_reference, weak_reference);
    }
    python.Py_DecRef(weak_reference);
    python.Py_DecRef(attributes);
  }
}

}  // namespace

void prepare_to_name_modules() { python_functions(); }

void name_modules(Program& program, const std::vector<RawFrame>& stack) {
  for (const RawFrame& frame : stack) {
    if (frame.module == 0) continue;
    {
      const std::lock_guard lock(program.mutex);
      if (program.frames.is_full() || program.find_module(frame.module) != nullptr) continue;
    }
    const StillInterpreter still;
    name_tree(program, reinterpret_cast<Object>(frame.module));
  }
}

}  // namespace warpglass::collect::python
