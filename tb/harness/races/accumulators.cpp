#include "tb/harness/races/accumulators.h"

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {

void check_accumulators(Findings& findings, TrackedWarp& warp, const PtxOp& op, const PtxContext& context) {
  const bool starts = op.request == StepKind::kProduct;
  const std::uint32_t awaited = warp.order.awaited_products();
  if (!starts && warp.newest_product <= awaited) return;
  std::vector<TrackedWarp::Product>& products = warp.products;
  products.resize(context.code.rows);

  TrackedWarp::Product source;
  if (starts) {
    source = {warp.newest_product = warp.order.stamp(Actor::kProduct, 0).time, warp.site, warp.now};
  } else {
    for_each_read(op, [&](PtxOperand operand) {
      for (unsigned i = 0; i < operand.rows; ++i) {
        if (products[operand.index + i].group > awaited) source = products[operand.index + i];
      }
    });
    // The compiler moves accumulators between registers that the assembler then makes one.
    if (source.group != 0 && (op.statement == nullptr || op.statement->mnemonic != "mov")) {
      Access write = warp.event(AccessUse::kWrite, kEveryLane, Actor::kProduct);
      write.site = source.site;
      write.cycle = source.cycle;
      if (Race* race = findings.add(RaceKind::kDataRace, warp.event(AccessUse::kRead, context.lanes), &write)) {
        race->cause = RaceCause::kAccumulator;
        race->object = "an accumulator";
      }
      source = {};
    }
  }
  for_each_write(op, [&](PtxOperand operand) {
    for (unsigned i = 0; i < operand.rows; ++i) products[operand.index + i] = source;
  });
}

}  // namespace cbar
