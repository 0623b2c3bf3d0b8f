// A graph's nodes are launched one by one, in an order that its edges allow, so that they are seen as any others.
#include <array>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <algorithm>
#include "recorder/interpose.hpp"
#include "recorder/real.hpp"
#include "recorder/recorder.hpp"

namespace ptxtune::recorder {
namespace {

struct Step {
  CUgraphNode node = nullptr;
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
};

struct OpenGraph {
  CUgraph clone = nullptr;
  std::vector<Step> steps;
};

/// Only under a Watch. A graph that is not here is launched whole, and unseen.
std::map<CUgraphExec, OpenGraph>& open_graphs() {
  static auto& all = *new std::map<CUgraphExec, OpenGraph>;
  return all;
}

std::optional<std::vector<CUgraphNode>> dependencies_of(CUgraphNode node) {
  auto* const ask = PTXTUNE_REAL(cuGraphNodeGetDependencies_v2);
  size_t count = 0;
  if (ask(node, nullptr, nullptr, &count) != CUDA_SUCCESS) return std::nullopt;
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count != 0 && ask(node, nodes.data(), edges.data(), &count) != CUDA_SUCCESS) return std::nullopt;
  return nodes;
}

/// False for a graph with a node that cannot be launched by itself.
bool add_steps(CUgraph graph, std::vector<Step>& steps) {
  size_t count = 0;
  if (PTXTUNE_REAL(cuGraphGetNodes)(graph, nullptr, &count) != CUDA_SUCCESS) return false;
  std::vector<CUgraphNode> waiting(count);
  if (count != 0) PTXTUNE_REAL(cuGraphGetNodes)(graph, waiting.data(), &count);
  std::reverse(waiting.begin(), waiting.end());
  for (std::set<CUgraphNode> done; !waiting.empty();) {
    Step step{waiting.back()};
    std::optional<std::vector<CUgraphNode>> earlier = dependencies_of(step.node);
    if (!earlier) return false;
    std::erase_if(*earlier, [&](CUgraphNode node) { return done.contains(node); });
    waiting.insert(waiting.end(), earlier->begin(), earlier->end());
    if (!earlier->empty()) continue;
    waiting.pop_back();
    if (!done.insert(step.node).second) continue;
    PTXTUNE_REAL(cuGraphNodeGetType)(step.node, &step.type);
    if (step.type > CU_GRAPH_NODE_TYPE_EVENT_RECORD) return false;
    CUgraph child = nullptr;
    if (step.type == CU_GRAPH_NODE_TYPE_GRAPH) PTXTUNE_REAL(cuGraphChildGraphNodeGetGraph)(step.node, &child);
    if (child != nullptr && !add_steps(child, steps)) return false;
    steps.push_back(step);
  }
  return true;
}

void close_graph(CUgraphExec executable) {
  if (const auto closed = open_graphs().extract(executable)) PTXTUNE_REAL(cuGraphDestroy)(closed.mapped().clone);
}

CUresult opened(CUresult result, const CUgraphExec* executable, CUgraph graph) {
  const Watch watch;
  if (!watch || result != CUDA_SUCCESS) return result;
  close_graph(*executable);
  OpenGraph open;
  if (PTXTUNE_REAL(cuGraphClone)(&open.clone, graph) != CUDA_SUCCESS) return result;
  const bool is_open = add_steps(open.clone, open.steps);
  open_graphs()[*executable] = std::move(open);
  if (!is_open) close_graph(*executable);
  return result;
}

/// Makes the same change to the clone's node. A graph whose clone does not take it is closed.
template <typename Change>
CUresult changed(CUresult result, CUgraphExec executable, CUgraphNode node, const Change& change) {
  const Watch watch;
  if (!watch || result != CUDA_SUCCESS || !open_graphs().contains(executable)) return result;
  CUgraphNode own = nullptr;
  if (PTXTUNE_REAL(cuGraphNodeFindInClone)(&own, node, open_graphs().at(executable).clone) != CUDA_SUCCESS ||
      change(own) != CUDA_SUCCESS) {
    close_graph(executable);
  }
  return result;
}

CUresult launch_kernel_node(CUgraphNode node, CUstream stream) {
  CUDA_KERNEL_NODE_PARAMS_v2 own{};
  if (const CUresult result = PTXTUNE_REAL(cuGraphKernelNodeGetParams_v2)(node, &own); result != CUDA_SUCCESS)
    return result;
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{.id = id};
    PTXTUNE_REAL(cuGraphKernelNodeGetAttribute)(node, id, &attribute.value);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0 : attribute.value.clusterDim.x != 0)
      attributes.push_back(attribute);
  }
  const CUlaunchConfig config{
      own.gridDimX,  own.gridDimY,       own.gridDimZ, own.blockDimX,     own.blockDimY,
      own.blockDimZ, own.sharedMemBytes, stream,       attributes.data(), static_cast<unsigned>(attributes.size())};
  return ::cuLaunchKernelEx(&config, own.func != nullptr ? own.func : reinterpret_cast<CUfunction>(own.kern),
                            own.kernelParams, own.kernelParams != nullptr ? nullptr : own.extra);
}

CUresult launch_fill_node(CUgraphNode node, CUstream stream) {
  CUDA_MEMSET_NODE_PARAMS own{};
  CUresult result = PTXTUNE_REAL(cuGraphMemsetNodeGetParams)(node, &own);
  for (size_t row = 0; row < own.height && result == CUDA_SUCCESS; ++row) {
    const CUdeviceptr start = own.dst + row * own.pitch;
    result = own.elementSize == 1 ? ::cuMemsetD8Async(start, static_cast<unsigned char>(own.value), own.width, stream)
             : own.elementSize == 2
                 ? ::cuMemsetD16Async(start, static_cast<unsigned short>(own.value), own.width, stream)
                 : ::cuMemsetD32Async(start, own.value, own.width, stream);
  }
  return result;
}

CUresult launch_step(const Step& step, CUstream stream) {
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_HOST};
  CUDA_HOST_NODE_PARAMS host{};
  CUevent event = nullptr;
  switch (step.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return launch_kernel_node(step.node, stream);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return launch_fill_node(step.node, stream);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      PTXTUNE_REAL(cuGraphMemcpyNodeGetParams)(step.node, &copy);
      return ::cuMemcpy3DAsync_v2(&copy, stream);
    case CU_GRAPH_NODE_TYPE_HOST:
      PTXTUNE_REAL(cuGraphHostNodeGetParams)(step.node, &host);
      return PTXTUNE_REAL(cuLaunchHostFunc)(stream, host.fn, host.userData);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      PTXTUNE_REAL(cuGraphEventWaitNodeGetEvent)(step.node, &event);
      return PTXTUNE_REAL(cuStreamWaitEvent)(stream, event, 0);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      PTXTUNE_REAL(cuGraphEventRecordNodeGetEvent)(step.node, &event);
      return PTXTUNE_REAL(cuEventRecord)(event, stream);
    default:
      return CUDA_SUCCESS;
  }
}

std::optional<std::vector<Step>> steps_of(CUgraphExec executable, CUstream stream) {
  const Watch watch(stream);
  if (!watch) return std::nullopt;
  if (open_graphs().contains(executable)) return open_graphs().at(executable).steps;
  watch->trace.begin();
  watch->trace.add_obstacle(
      "launches a graph with conditions, allocations or disabled nodes, whose kernels are hidden");
  watch->stage.end_stretch();
  return std::nullopt;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return opened(PTXTUNE_REAL(cuGraphInstantiateWithFlags)(executable, graph, flags), executable, graph);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* how) {
  return opened(PTXTUNE_REAL(cuGraphInstantiateWithParams)(executable, graph, how), executable, graph);
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
  return opened(PTXTUNE_REAL(cuGraphExecUpdate_v2)(executable, graph, outcome), &executable, graph);
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* to) {
  return changed(PTXTUNE_REAL(cuGraphExecKernelNodeSetParams_v2)(executable, node, to), executable, node,
                 [&](CUgraphNode own) { return PTXTUNE_REAL(cuGraphKernelNodeSetParams_v2)(own, to); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* to,
                                        CUcontext context) {
  return changed(PTXTUNE_REAL(cuGraphExecMemcpyNodeSetParams)(executable, node, to, context), executable, node,
                 [&](CUgraphNode own) { return PTXTUNE_REAL(cuGraphMemcpyNodeSetParams)(own, to); });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* to,
                                        CUcontext context) {
  return changed(PTXTUNE_REAL(cuGraphExecMemsetNodeSetParams)(executable, node, to, context), executable, node,
                 [&](CUgraphNode own) { return PTXTUNE_REAL(cuGraphMemsetNodeSetParams)(own, to); });
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_HOST_NODE_PARAMS* to) {
  return changed(PTXTUNE_REAL(cuGraphExecHostNodeSetParams)(executable, node, to), executable, node,
                 [&](CUgraphNode own) { return PTXTUNE_REAL(cuGraphHostNodeSetParams)(own, to); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* to) {
  return changed(PTXTUNE_REAL(cuGraphExecNodeSetParams)(executable, node, to), executable, node,
                 [&](CUgraphNode own) { return PTXTUNE_REAL(cuGraphNodeSetParams)(own, to); });
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  return changed(PTXTUNE_REAL(cuGraphExecChildGraphNodeSetParams)(executable, node, child), executable, node,
                 unsupported<CUgraphNode>);
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  return changed(PTXTUNE_REAL(cuGraphNodeSetEnabled)(executable, node, is_enabled), executable, node,
                 unsupported<CUgraphNode>);
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  if (const Watch watch; watch) close_graph(executable);
  return PTXTUNE_REAL(cuGraphExecDestroy)(executable);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const std::optional<std::vector<Step>> steps = steps_of(executable, stream);
  if (!steps) return PTXTUNE_REAL(cuGraphLaunch)(executable, stream);
  for (const Step& step : *steps) {
    if (const CUresult result = launch_step(step, stream); result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

const Hooks kGraphHooks{
    PTXTUNE_HOOK(cuGraphInstantiateWithFlags),
    PTXTUNE_HOOK(cuGraphInstantiateWithParams),
    PTXTUNE_HOOK(cuGraphExecUpdate_v2),
    PTXTUNE_HOOK(cuGraphExecKernelNodeSetParams_v2),
    PTXTUNE_HOOK(cuGraphExecMemcpyNodeSetParams),
    PTXTUNE_HOOK(cuGraphExecMemsetNodeSetParams),
    PTXTUNE_HOOK(cuGraphExecHostNodeSetParams),
    hook_of<&::cuGraphExecNodeSetParams>("cuGraphExecNodeSetParams", &::cuGraphExecNodeSetParams, 12020),
    PTXTUNE_HOOK(cuGraphExecChildGraphNodeSetParams),
    PTXTUNE_HOOK(cuGraphNodeSetEnabled),
    PTXTUNE_HOOK(cuGraphExecDestroy),
    PTXTUNE_HOOK(cuGraphLaunch)};

}  // namespace ptxtune::recorder
