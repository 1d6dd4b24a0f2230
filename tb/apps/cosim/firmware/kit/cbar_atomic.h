/* For the driver's own use. */
#pragma once

#include "cbar_runtime.h"

static inline void cbar_end_atomic(const bool* enabled) { cbar_restore_interrupts(*enabled); }

/* No interrupt comes between this and the end of its block. */
#define CBAR_ATOMIC __attribute__((cleanup(cbar_end_atomic))) const bool were_enabled = cbar_disable_interrupts()
