#include "call_counter.h"

#include <cstdio>
#include <cstring>
#include <list>
#include <string>

namespace gpu_test {

struct CallNode {
  const char* function = "";
  unsigned long long calls = 0;
  std::list<CallNode> callees;
};

namespace {

CallNode root;
CallNode* current = &root;

CallNode& callee_named(const char* function) {
  for (CallNode& callee : current->callees) {
    if (callee.function == function || std::strcmp(callee.function, function) == 0) return callee;
  }
  return current->callees.emplace_back(CallNode{function});
}

void print_callees(const CallNode& caller, const std::string& prefix) {
  for (const CallNode& callee : caller.callees) {
    const std::string path = prefix + callee.function;
    std::printf("expect %s %llu\n", path.c_str(), callee.calls);
    print_callees(callee, path + '/');
  }
}

}  // namespace

CountedCall::CountedCall(const char* function) : caller_(current) {
  current = &callee_named(function);
  ++current->calls;
}

CountedCall::~CountedCall() { current = caller_; }

void print_counted_calls(unsigned launches) {
  for (unsigned launch = 0; launch < launches; ++launch) print_callees(root, "");
}

void forget_counted_calls() { root.callees.clear(); }

}  // namespace gpu_test
