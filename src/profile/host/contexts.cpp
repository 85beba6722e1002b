#include "profile/host/contexts.h"

namespace warpglass::profile::host {

const Function* Contexts::function(const Function& wanted) {
  return &functions_.try_emplace({wanted.name, wanted.module, wanted.role, wanted.inputs}, wanted)
              .first->second;
}

ContextId Contexts::add(const Context& context) {
  const auto [known, is_new] = ids_.try_emplace(context, contexts_.size());
  if (is_new) contexts_.push_back(context);
  return known->second;
}

ContextId Contexts::graft(ContextId onto, ContextId context, ContextId base) {
  if (onto == base) return context;
  const auto [known, is_new] = grafts_.try_emplace({onto, context, base}, onto);
  std::vector<ContextId> path;
  for (; is_new && context != base && context != kThreadStart; context = contexts_[context].caller)
    path.push_back(context);
  for (size_t at = path.size(); at-- > 0;) {
    Context moved = contexts_[path[at]];
    moved.caller = known->second;
    known->second = add(moved);
  }
  return known->second;
}

Contexts::Site Contexts::responsible_for(ContextId id) const {
  using Role = Function::Role;
  Site api;  // of CUDA's functions, that which the program called
  for (Site site{id}; site.function != kThreadStart;
       site.function = contexts_[site.function].caller) {
    const Role role = contexts_[site.function].function->role;
    if (role == Role::kCuda) api = site;
    if (role == Role::kProgram || role == Role::kWarpglass) {
      return api.function != kThreadStart ? api : site;
    }
    if (role != Role::kRange) site.callee = site.function;
  }
  return api;
}

}  // namespace warpglass::profile::host
