#pragma once

#include <cuda.h>

#include "format/capture/records.h"

namespace warpglass::replay {

// A cubin that is loaded for as long as the process lasts.
class LoadedModule {
 public:
  struct Variable {
    CUdeviceptr address = 0;
    Bytes compiled;  // as the cubin has it
    Bytes loaded;    // with the addresses that the driver has filled in
  };

  // Throws Error if the driver refuses it.
  explicit LoadedModule(ByteView cubin);

  // With the settings that the program gave to the captured kernel.
  [[nodiscard]] CUfunction kernel(const format::capture::Launch& launch,
                                  const format::capture::Capture& capture) const;
  [[nodiscard]] const std::map<std::string, Variable>& variables() const { return variables_; }

 private:
  CUmodule module_ = nullptr;
  std::map<std::string, Variable> variables_;
};

// Has the driver compile PTX for the current GPU, with at most this many registers unless that is
// 0. Throws Error with the compiler's messages.
Bytes compile_ptx(ByteView ptx, unsigned most_registers = 0);

}  // namespace warpglass::replay
