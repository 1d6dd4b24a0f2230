/* Commands to the barrier units, through the CONTROL registers. */
#include "cbar_atomic.h"
#include "cbar_barriers.h"

enum { OPEN_BARRIERS_SHIFT = 16 }; /* In a context's `block` word. */

static void await(uint32_t status) {
  while (cbar_read(CBAR_CONTROL_STATUS) & status) {
  }
}

static void give(const struct cbar_seat* block, enum cbar_command_kind kind, const struct cbar_word* word) {
  uint32_t select =
      cbar_put(CBAR_CONTROL_SELECT_SM, block->place.sm) | cbar_put(CBAR_CONTROL_SELECT_SLOT, block->place.slot);
  if (word != NULL) {
    uint64_t warps = block->warps;
    for (unsigned below = 0; below < word->warp; ++below) warps &= warps - 1;
    select |= cbar_put(CBAR_CONTROL_SELECT_PART, word->part) | cbar_put(CBAR_CONTROL_SELECT_ITEM, word->item) |
              cbar_put(CBAR_CONTROL_SELECT_WARP, __builtin_ctzll(warps));
  }
  cbar_write(CBAR_CONTROL_SELECT, select);
  cbar_write(CBAR_CONTROL_COMMAND, kind);
  await(CBAR_CONTROL_STATUS_PENDING);
}

/* No block answers before all have been told. */
static void give_all(const struct cbar_seats* cluster, enum cbar_command_kind kind) {
  CBAR_ATOMIC;
  for (unsigned rank = 0; rank < cluster->size; ++rank) {
    if (kind == CBAR_COMMAND_KIND_LAUNCH || kind == CBAR_COMMAND_KIND_LOAD) {
      cbar_write(CBAR_CONTROL_PLACE, cbar_put(CBAR_CONTROL_PLACE_CLUSTER, cluster->id) |
                                         cbar_put(CBAR_CONTROL_PLACE_RANK, rank) |
                                         cbar_put(CBAR_CONTROL_PLACE_CLUSTER_SIZE, cluster->size) |
                                         cbar_put(CBAR_CONTROL_PLACE_GROUP_SIZE, cluster->group_size));
      cbar_write64(CBAR_CONTROL_WARPS, cluster->blocks[rank].warps);
    }
    give(&cluster->blocks[rank], kind, NULL);
  }
  await(CBAR_CONTROL_STATUS_AWAITING);
}

void cbar_start(const struct cbar_seats* cluster, uint64_t last_warp_lanes) {
  CBAR_ATOMIC;
  cbar_write64(CBAR_CONTROL_DATA, last_warp_lanes);
  give_all(cluster, CBAR_COMMAND_KIND_LAUNCH);
}

void cbar_freeze(const struct cbar_seats* cluster) { give_all(cluster, CBAR_COMMAND_KIND_QUIESCE); }
void cbar_thaw(const struct cbar_seats* cluster) { give_all(cluster, CBAR_COMMAND_KIND_RESUME); }
void cbar_abort(const struct cbar_seats* cluster) { give_all(cluster, CBAR_COMMAND_KIND_ABORT); }
void cbar_vacate(const struct cbar_seats* cluster) { give_all(cluster, CBAR_COMMAND_KIND_FREE); }

/* Returns the word, and keeps it unless it is zero. */
static uint64_t save_word(const struct cbar_seat* block, struct cbar_context* context, enum cbar_context_part part,
                          unsigned warp, unsigned item) {
  CBAR_ATOMIC;
  struct cbar_word word = {.block = block->number, .part = part, .warp = warp, .item = item};
  give(block, CBAR_COMMAND_KIND_SAVE, &word);
  await(CBAR_CONTROL_STATUS_AWAITING);
  word.data = cbar_read64(CBAR_CONTROL_SAVED);
  if (word.data != 0 && context->count++ < context->room) context->words[context->count - 1] = word;
  return word.data;
}

static void save_warp(const struct cbar_seat* block, struct cbar_context* context, unsigned warp) {
  const bool live = save_word(block, context, CBAR_CONTEXT_PART_LIVE, warp, 0) != 0;
  save_word(block, context, CBAR_CONTEXT_PART_FLAGS, warp, 0);
  if (!live) return;
  if (save_word(block, context, CBAR_CONTEXT_PART_GATHERED, warp, 0) != 0) {
    save_word(block, context, CBAR_CONTEXT_PART_GATHER, warp, 0);
    save_word(block, context, CBAR_CONTEXT_PART_VOTES, warp, 0);
  }
  for (uint64_t lanes = save_word(block, context, CBAR_CONTEXT_PART_SYNCING, warp, 0); lanes != 0; lanes &= lanes - 1) {
    save_word(block, context, CBAR_CONTEXT_PART_SYNC_MASK, warp, __builtin_ctzll(lanes));
    save_word(block, context, CBAR_CONTEXT_PART_SYNC_KIND, warp, __builtin_ctzll(lanes));
  }
  if (save_word(block, context, CBAR_CONTEXT_PART_PARKED, warp, 0) != 0) {
    save_word(block, context, CBAR_CONTEXT_PART_PARK, warp, 0);
  }
}

bool cbar_save(const struct cbar_seats* cluster, struct cbar_context* context) {
  for (const struct cbar_seat* block = cluster->blocks; block < cluster->blocks + cluster->size; ++block) {
    uint32_t open = save_word(block, context, CBAR_CONTEXT_PART_BLOCK, 0, 0) >> OPEN_BARRIERS_SHIFT;
    for (; open != 0; open &= open - 1) {
      save_word(block, context, CBAR_CONTEXT_PART_NAMED, 0, __builtin_ctz(open));
      save_word(block, context, CBAR_CONTEXT_PART_SEEN, 0, __builtin_ctz(open));
    }
    for (int warp = 0; warp < __builtin_popcountll(block->warps); ++warp) save_warp(block, context, warp);
  }
  ++context->clusters;
  return context->count <= context->room;
}

void cbar_restore(const struct cbar_seats* cluster, const struct cbar_context* context) {
  give_all(cluster, CBAR_COMMAND_KIND_LOAD);
  for (const struct cbar_word* word = context->words; word < context->words + context->count; ++word) {
    for (const struct cbar_seat* block = cluster->blocks; block < cluster->blocks + cluster->size; ++block) {
      if (block->number != word->block) continue;
      CBAR_ATOMIC;
      cbar_write64(CBAR_CONTROL_DATA, word->data);
      give(block, CBAR_COMMAND_KIND_RESTORE, word);
    }
  }
}
