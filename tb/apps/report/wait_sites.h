// Gives the user's own line for an operation that a library's function makes, as under -G.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "tb/apps/diagnosis/wording.h"
#include "tb/harness/gpu/residents.h"

namespace cbar {

class WaitSites {
 public:
  // The own_site of an operation that some lanes of the warp wait for.
  std::uint32_t find(const WarpRun& warp, const Operation& operation) {
    return warp.threads.may_be_in_call() ? find_caller(warp, operation) : operation.tag;
  }

 private:
  [[gnu::noinline]] std::uint32_t find_caller(const WarpRun& warp, const Operation& operation) {
    const KernelProgram& program = warp.block->cluster->launch->request.program;
    const std::vector<std::uint32_t> callers = warp.threads.callers(operation.lanes, operation.tag);
    if (callers.empty()) return operation.tag;
    const auto [known, is_new] = sites_.try_emplace({&program.code(), operation.tag, callers});
    if (is_new) known->second = own_site(program, operation.tag, callers);
    return known->second;
  }

  std::map<std::tuple<const PtxCode*, Tag, std::vector<std::uint32_t>>, std::uint32_t> sites_;
};

}  // namespace cbar
