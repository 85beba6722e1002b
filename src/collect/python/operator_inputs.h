#pragma once

#include <string>
#include <vector>

#include "collect/python/pytorch.h"

namespace warpglass::collect::python {

// The words of an at::RecordFunction.
using TorchRecord = uint64_t;

// Reads what PyTorch shows of an operator as it starts. It calls nothing of PyTorch's, since asking
// a tensor for its sizes can run Python code or throw.
class OperatorInputs {
 public:
  OperatorInputs(const TorchLayout& layout, const char* types);

  // For the operators that set_up_pytorch() asks for.
  void learn_from(std::string_view name, const TorchRecord* record);
  [[nodiscard]] bool has_learnt() const { return items_in_list_ != 0; }

  // Appends the tensors and booleans, as "bf16[8,64], true". Gives false if a tensor has no data.
  bool append(const TorchRecord* record, std::string& text) const;
  // For a node of autograd: PyTorch's number of the thread that made it, and its own number there.
  [[nodiscard]] std::pair<uint64_t, uint64_t> forward_of(const TorchRecord* record) const;

 private:
  // c10::IValue.
  struct Value {
    uint64_t payload;
    uint32_t tag;
  };

  [[nodiscard]] const Value* values_of(const TorchRecord* record) const;
  bool append_tensor(uint64_t tensor, std::string& text) const;

  TorchLayout layout_;
  std::vector<std::string> types_;
  size_t inputs_in_record_ = 0;  // in words, as is the next
  size_t items_in_list_ = 0;
  uint32_t tensor_tag_ = 0;
  uint32_t boolean_tag_ = 0;
  uint32_t list_tag_ = 0;
};

}  // namespace warpglass::collect::python
