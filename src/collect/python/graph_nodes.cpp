#include "collect/python/graph_nodes.h"

#include <cupti.h>

#include <optional>

#include "collect/core/guest.h"
#include "collect/python/thread_stack.h"

namespace warpglass::collect::python {
namespace {

constexpr std::array kNodeEvents{CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                                 CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                 CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};

}  // namespace

void ask_for_graph_nodes(cuda::Cupti& cupti) {
  for (const CUpti_CallbackId event : kNodeEvents) cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
}

void note_graph_event(const cuda::Cupti& cupti, CUpti_CallbackId event, const void* descriptor) {
  Program* const program = Program::of_process();
  if (program == nullptr || !program->is_followed || descriptor == nullptr ||
      std::ranges::count(kNodeEvents, event) == 0)
    return;
  const auto id_of = [&](CUgraphNode node) {
    uint64_t id = 0;
    cupti.find<decltype(cuptiGetGraphNodeId)>("cuptiGetGraphNodeId")(node, &id);
    return id;
  };
  const auto& graph = *static_cast<const CUpti_GraphData*>(descriptor);
  format::python::Source source{id_of(graph.node)};
  const bool is_copy = event == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
  const uint64_t original = is_copy ? id_of(graph.originalNode) : 0;
  if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
    source = ThreadStack::of_thread().source_of(source.id, ThreadStack::Work::kGraphNode);
  const std::lock_guard lock(program->mutex);
  if (const auto known = program->graph_nodes.find(original);
      is_copy && known != program->graph_nodes.end())
    source = {source.id, known->second.frame, known->second.continues};
  if (source.frame == 0) {
    program->graph_nodes.erase(source.id);
    return;
  }
  program->graph_nodes[source.id] = source;
  if (program->is_recorded) program->unwritten.nodes.push_back(source);
}

void watch_graphs(bool on) {
  static auto* const watching = new std::optional<cuda::Cupti>;
  try {
    if (*watching) (*watching)->unsubscribe();
    if (!on) return;
    cuda::Cupti& cupti = *watching ? **watching : watching->emplace();
    cupti.subscribe(
        [&cupti](CUpti_CallbackDomain, CUpti_CallbackId event, const void* data) {
          attempt([&] {
            note_graph_event(cupti, event,
                             static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
          });
        },
        [](const std::string&) {});
    ask_for_graph_nodes(cupti);
  } catch (const Error&) {
    // The graph's work will belong to the line that replays it.
  }
}

}  // namespace warpglass::collect::python
