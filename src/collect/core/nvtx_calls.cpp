#include "collect/core/nvtx_calls.h"

#include <utf8.h>

#include "collect/core/collector.h"
#include "collect/core/nvtx_log.h"
#include "collect/core/nvtx_payloads.h"

namespace warpglass::collect {
namespace {

std::string_view as_utf8(const char* text, std::string& /*storage*/) {
  return text != nullptr ? text : "";
}

std::string_view as_utf8(const wchar_t* text, std::string& storage) {
  for (; text != nullptr && *text != 0; ++text) {
    utf8::unchecked::append(
        std::min<uint32_t>(std::char_traits<wchar_t>::to_int_type(*text), 0x10ffff),
        std::back_inserter(storage));
  }
  return storage;
}

template <typename Letter>
std::string utf8_copy(const Letter* text) {
  std::string storage;
  return std::string(as_utf8(text, storage));
}

template <typename Letter>
NvtxEvent event_of(const NvtxDomain* domain, const Letter* text, std::string& storage) {
  return {domain, as_utf8(text, storage)};
}

NvtxEvent event_of(const NvtxDomain* domain, const nvtxEventAttributes_t* given,
                   std::string& storage) {
  NvtxEvent event{domain};
  if (given == nullptr) return event;
  const nvtxMessageValue_t& message = given->message;
  if (given->colorType == NVTX_COLOR_ARGB) event.colour = given->color;
  if (given->messageType == NVTX_MESSAGE_TYPE_ASCII) event.text = as_utf8(message.ascii, storage);
  if (given->messageType == NVTX_MESSAGE_TYPE_UNICODE)
    event.text = as_utf8(message.unicode, storage);
  if (given->messageType == NVTX_MESSAGE_TYPE_REGISTERED && message.registered != nullptr) {
    event.text = *reinterpret_cast<const std::string*>(message.registered);
  }
  event.exchange = exchange_in(domain, *given);
  return event;
}

template <auto kAction, typename Message>
auto in_domain(const NvtxDomain* domain, const Message* message) {
  return with_nvtx_log([&](NvtxLog& log) {
    std::string storage;
    return (log.*kAction)(event_of(domain, message, storage));
  });
}

template <auto kAction, typename Message>
auto in_default_domain(const Message* message) {
  return in_domain<kAction>(nullptr, message);
}

int pop_range(const NvtxDomain* domain) {
  return with_nvtx_log([&](NvtxLog& log) { return log.pop(domain); });
}

int pop_default_range() { return pop_range(nullptr); }

void end_default_range(nvtxRangeId_t id) {
  with_nvtx_log([&](NvtxLog& log) { log.end(id); });
}

void end_range(const NvtxDomain* /*unused*/, nvtxRangeId_t id) { end_default_range(id); }

template <typename Letter>
const NvtxDomain* make_domain(const Letter* name) {
  return with_nvtx_log([&](NvtxLog& log) { return log.domain(utf8_copy(name)); });
}

template <typename Letter>
const std::string* register_text(const NvtxDomain* /*unused*/, const Letter* text) {
  return with_nvtx_log([&](NvtxLog& log) { return log.register_text(utf8_copy(text)); });
}

template <typename Letter>
void name_thread(uint32_t thread, const Letter* name) {
  with_nvtx_log([&](NvtxLog& log) { log.name_thread(thread, utf8_copy(name)); });
}

template <typename Letter>
void name_stream(CUstream stream, const Letter* name) {
  with_nvtx_log([&](NvtxLog& /*unused*/) { note_stream_name(stream, utf8_copy(name)); });
}

// NVTX numbers each action's three forms in a row.
template <auto kAction>
void receive_action(const NvtxTable& core, unsigned first, const NvtxTable& domains, unsigned id) {
  core.set(first, &in_default_domain<kAction, nvtxEventAttributes_t>);
  core.set(first + 1, &in_default_domain<kAction, char>);
  core.set(first + 2, &in_default_domain<kAction, wchar_t>);
  domains.set(id, &in_domain<kAction, nvtxEventAttributes_t>);
}

}  // namespace

bool receive_nvtx_calls(NvtxGetExportTableFunc_t find_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(find_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  const NvtxTable core(*callbacks, NVTX_CB_MODULE_CORE);
  const NvtxTable domains(*callbacks, NVTX_CB_MODULE_CORE2);
  receive_action<&NvtxLog::mark>(core, NVTX_CBID_CORE_MarkEx, domains,
                                 NVTX_CBID_CORE2_DomainMarkEx);
  receive_action<&NvtxLog::start>(core, NVTX_CBID_CORE_RangeStartEx, domains,
                                  NVTX_CBID_CORE2_DomainRangeStartEx);
  receive_action<&NvtxLog::push>(core, NVTX_CBID_CORE_RangePushEx, domains,
                                 NVTX_CBID_CORE2_DomainRangePushEx);
  core.set(NVTX_CBID_CORE_RangePop, &pop_default_range);
  core.set(NVTX_CBID_CORE_RangeEnd, &end_default_range);
  core.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<char>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop_range);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &end_range);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &make_domain<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &make_domain<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_text<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_text<wchar_t>);
  const NvtxTable driver_names(*callbacks, NVTX_CB_MODULE_CUDA);
  driver_names.set(NVTX_CBID_CUDA_NameCuStreamA, &name_stream<char>);
  driver_names.set(NVTX_CBID_CUDA_NameCuStreamW, &name_stream<wchar_t>);
  const NvtxTable runtime_names(*callbacks, NVTX_CB_MODULE_CUDART);
  runtime_names.set(NVTX_CBID_CUDART_NameCudaStreamA, &name_stream<char>);
  runtime_names.set(NVTX_CBID_CUDART_NameCudaStreamW, &name_stream<wchar_t>);
  return true;
}

}  // namespace warpglass::collect
