// What the matrix instructions share: how a warp's registers hold a matrix, and the product itself.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tb/harness/ptx/isa/context.h"

namespace cbar {

class PtxDecoder;

// A matrix in a warp's registers. It is cut into tiles of 8 rows, in which four lanes share a row and each holds `run`
// neighbouring elements. A lane's elements go through the tiles down a band of rows, then across, then to the next
// band. A is M x K, B is N x K, and C and D are M x N.
struct Fragment {
  struct Position {
    unsigned row = 0;
    unsigned column = 0;
  };

  const PtxType* type = nullptr;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned run = 0;
  unsigned band = 0;
  bool transposed = false;  // the tiles are those of its transpose
  unsigned copies = 1;      // wmma repeats f16 multiplicands until they fill eight registers

  unsigned elements() const { return rows * columns / kPtxLanes; }  // of one lane, in one copy
  unsigned per_register() const { return type->bits < 32 ? 32 / type->bits : 1; }
  unsigned registers() const { return elements() / per_register() * copies; }
  Position position(unsigned lane, unsigned element) const;
};

struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

// The bits of each element, row by row.
using MatrixBits = std::vector<std::uint64_t>;

struct MatrixForm {
  // How an H100 rounds a sum of floats: in one pass; in one of less precision; in two; or in two of f16.
  enum class Sum : std::uint8_t { kWhole, kNarrow, kHalved, kWidened };

  Fragment a;
  Fragment b;
  Fragment c;
  Fragment d;
  Sum sum = Sum::kWhole;
  bool saturates = false;
  bool exclusive_or = false;  // of single bits
  bool negates = false;       // the products
  bool a_transposed = false;  // in shared memory: M or N is the dimension that is contiguous
  bool b_transposed = false;

  MatrixBits multiply_add(const MatrixBits& a_bits, const MatrixBits& b_bits, const MatrixBits& c_bits) const;
};

// The layouts of mma, which wmma and wgmma vary.
MatrixForm plain_form(MatrixShape shape, const PtxType& d, const PtxType& a, const PtxType& b, const PtxType& c);

MatrixBits read_fragment(const PtxRegisters& registers, const Fragment& fragment, std::span<const PtxOperand> operands);
void write_fragment(PtxRegisters& registers, const Fragment& fragment, std::span<const PtxOperand> operands,
                    const MatrixBits& bits);

// Decoding. `names` is a list that is separated by spaces.
std::string_view present(const PtxDecoder& d, std::string_view names);  // the first that the statement has, if any
const PtxType& take_element_type(PtxDecoder& d, std::string_view names);
MatrixShape parse_matrix_shape(std::string_view name);
void take_fragment(PtxDecoder& d, const Fragment& fragment, bool written);

// Takes .sync.aligned, and makes the warp's lanes meet before `handler` runs.
void make_whole_warp(PtxDecoder& d, PtxHandler handler);
void require_whole_warp(const PtxContext& context);

// A wgmma is put off until a wait covers it. As the assembler does, cbar also waits wherever its accumulators are used.
void finish_products(const PtxCode& code, ThreadState& threads, const BlockEnvironment& block, std::uint64_t count);
void interlock_accumulators(PtxCode& code);

}  // namespace cbar
