#include "analysis/python/python_report.h"

#include "analysis/job/job_sums.h"
#include "analysis/numbers.h"

namespace warpglass::analysis::python {
namespace {

template <typename Sum, typename Map>
std::vector<Sum> heaviest_first(const Map& sums) {
  std::vector<Sum> list;
  list.reserve(sums.size());
  for (const auto& [key, sum] : sums) list.push_back(sum);
  std::ranges::stable_sort(list, std::greater(), &Sum::gpu_ns);
  return list;
}

template <typename Sum, typename Key>
std::vector<Sum> sum_by(const std::vector<WorkGroup>& groups, Key key) {
  std::map<std::invoke_result_t<Key, const WorkGroup&>, Sum> sums;
  for (const WorkGroup& group : groups) sums[key(group)].add(group);
  return heaviest_first<Sum>(sums);
}

void add_cost(const timeline::Timeline& model, OperatorSum& sum) {
  const timeline::Origin& origin = sum.origin();
  const std::string& op = model.names[origin.op];
  // The operator that launches an attention has its heads in another order than the one around it.
  sum.cost = origin.attention != 0 && op.find("_attention") != op.npos
                 ? attention_cost(model.names[origin.attention],
                                  parse_inputs(model.names[origin.attention_inputs]))
                 : product_cost(op, parse_inputs(model.names[origin.inputs]));
  if (sum.cost)
    sum.roofs = roofs_of(*sum.heaviest->gpu, sum.cost->type,
                         !lacks_tensor_cores(model.names[sum.heaviest->name]));
}

std::vector<ModuleSum> sum_modules(const timeline::Timeline& model,
                                   const std::vector<WorkGroup>& groups) {
  std::map<std::string_view, ModuleSum> sums;
  for (const WorkGroup& group : groups) {
    std::string_view path = model.names[group.origin->module];
    if (path.empty()) continue;
    sums[path].of_class = model.names[group.origin->module_class];
    sums[path].self_ns += group.gpu_ns;
    for (size_t end = path.size(); end != path.npos; end = path.rfind('.')) {
      path = path.substr(0, end);
      sums[path].path = path;
      sums[path].add(group);
    }
  }
  return heaviest_first<ModuleSum>(sums);
}

}  // namespace

void GroupSum::add(const WorkGroup& group) {
  WorkSum::add(group);
  if (!group.origin->continues) calls += group.launches;
  if (heaviest == nullptr || group.gpu_ns > heaviest->gpu_ns) heaviest = &group;
}

std::optional<double> OperatorSum::per_second(double Cost::*amount) const {
  if (!cost || calls == 0 || gpu_ns == 0) return std::nullopt;
  return 1e9 * (*cost).*amount * *ratio(calls, gpu_ns);
}

std::optional<double> OperatorSum::roof_share() const {
  const std::optional<double> least_ns =
      per_second(&Cost::flops) ? roofs.least_ns(*cost) : std::nullopt;
  return least_ns ? std::optional(*least_ns * *ratio(calls, gpu_ns)) : std::nullopt;
}

bool OperatorSum::is_memory_bound() const {
  return cost && cost->bytes * roofs.flops_per_s > cost->flops * roofs.bytes_per_s;
}

PythonReport::PythonReport(const Report& report)
    : model(report.job().model()),
      sums(report.job().sums.python),
      steps(report.job().sums.steps.steps),
      steps_in_process(report.job().sums.steps.most_in_process),
      typical_operators(report.job().sums.steps.operators) {
  if (std::ranges::none_of(model.origins, &timeline::Origin::is_python)) return;
  groups.reserve(sums.groups.size());
  for (const SummedWork& work : sums.groups)
    groups.push_back({work, &model.origins[work.longest.origin], &model.gpus[work.gpu_id]});
  std::ranges::stable_sort(groups, std::greater(), &WorkGroup::gpu_ns);
  for (const WorkGroup& group : groups) {
    all.add(group);
    if (group.origin->line.line != 0) attributed_kernel_ns += group.kernel_ns;
  }
  lines = sum_by<GroupSum>(groups, [](const WorkGroup& group) {
    return std::pair(group.origin->line.file, group.origin->line.line);
  });
  std::erase_if(lines, [](const GroupSum& sum) { return sum.origin().line.line == 0; });
  operators = sum_by<OperatorSum>(groups, [](const WorkGroup& group) {
    return std::tuple(group.origin->op, group.origin->inputs, group.origin->is_trial);
  });
  std::erase_if(operators, [](const GroupSum& sum) { return sum.origin().op == 0; });
  for (OperatorSum& sum : operators) add_cost(model, sum);
  classes = sum_by<GroupSum>(groups, [](const WorkGroup& group) { return group.of; });
  modules = sum_modules(model, groups);
}

}  // namespace warpglass::analysis::python
