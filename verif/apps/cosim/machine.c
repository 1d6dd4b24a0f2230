/* Scenarios for the processor and its standard devices, against the RISC-V specifications. */
#include "scenario.h"

#define READ_CSR(name)                                 \
  ({                                                   \
    uint32_t value;                                    \
    __asm__ volatile("csrr %0, " #name : "=r"(value)); \
    value;                                             \
  })
#define WRITE_CSR(name, value) __asm__ volatile("csrw " #name ", %0" : : "r"(value) : "memory")

/* Runs instructions with an address in %1 and 7 in %0, and prints the trap, if any, and what %0 has become. */
#define TRY(instructions, address)                                                 \
  do {                                                                             \
    uint32_t result = 7;                                                           \
    __asm__ volatile(instructions : "+r"(result) : "r"(address) : "memory", "t0"); \
    show(instructions, (uintptr_t)(address), result);                              \
  } while (0)

enum { NOTHING = 0x20000000, MSTATUS_MIE = 8, LOCKED_WORD = 0x90, READ = 1 };

static volatile uint32_t traps, causes[4], value, status;
static uint32_t words[3];

__attribute__((interrupt("machine"), aligned(4))) static void note_trap(void) {
  const uint32_t cause = causes[traps++ % 4] = READ_CSR(mcause);
  const uint32_t pc = READ_CSR(mepc);
  value = READ_CSR(mtval);
  status = READ_CSR(mstatus);
  if (cause >> 31) {
    __asm__ volatile("csrc mie, %0" : : "r"(1 << (cause & 31)));
  } else {
    WRITE_CSR(mepc, pc + ((*(uint16_t*)pc & 3) == 3 ? 4 : 2));
  }
}

static void show(const char* instructions, uint32_t address, uint32_t result) {
  cbar_printf("%s: ", instructions);
  if (traps > 0) cbar_printf("cause %lu, mtval %lx, ", causes[0], value - address);
  cbar_printf("%lx\n", result);
  traps = 0;
}

static void write64(uintptr_t address, uint64_t both) {
  cbar_write(address + 4, both >> 32);
  cbar_write(address, both);
}

SCENARIO(stays_in_machine_mode) {
  WRITE_CSR(mtvec, note_trap);
  TRY("csrr %0, misa", 0);
  TRY("csrw mstatus, zero; csrr %0, mstatus", 0);
  TRY("la t0, 1f; csrw mepc, t0; mret; 1: csrr %0, mstatus", 0);
  TRY("la t0, 1f; csrw mepc, t0; mret; 1: csrr %0, mstatus", 0);
  TRY("ecall; csrr %0, mstatus", 0);
  cbar_printf("in the handler %lx\n", status);
  TRY("sret", 0);
  TRY("sfence.vma", 0);
}

SCENARIO(uses_csrs) {
  WRITE_CSR(mtvec, note_trap);
  TRY(".word 0xc0001073", 0);
  TRY("li t0, 0; csrrs %0, instret, t0", 0);
  TRY("csrrwi %0, mhartid, 0", 0);
  TRY("csrrsi %0, mhartid, 0", 0);
  TRY("csrr %0, 0xb01", 0);
  TRY("csrr %0, satp", 0);
  TRY("csrr %0, medeleg", 0);
  TRY("csrr %0, fcsr", 0);
  TRY("csrr %0, mhpmcounter3", 0);
  TRY("csrwi mepc, 3; csrr %0, mepc", 0);
  TRY("li t0, -1; csrw mie, t0; csrrw %0, mie, zero", 0);
  TRY("li t0, -1; csrw mip, t0; csrr %0, mip", 0);
  TRY("csrwi minstret, 5; nop; csrr %0, minstret", 0);
  TRY("csrwi mcycleh, 9; rdcycleh %0", 0);
  TRY("csrwi mcountinhibit, 5; csrwi minstret, 5; nop; rdinstret %0", 0);
}

SCENARIO(faults_in_atomics) {
  WRITE_CSR(mtvec, note_trap);
  TRY("amoadd.w %0, %0, (%1)", NOTHING);
  TRY("amoswap.w %0, %0, (%1)", CBAR_ID);
  TRY("lr.w %0, (%1)", NOTHING);
  TRY("sc.w %0, %0, (%1)", NOTHING);
  TRY("amoor.w %0, %0, (%1)", (char*)words + 2);
  TRY("lr.w %0, (%1)", (char*)words + 2);
  TRY("sc.w %0, %0, (%1)", (char*)words + 2);
  TRY("lw %0, 1(%1)", CBAR_ID);
  TRY("sh %0, -1(%1)", CBAR_INTR_ENABLE);
  TRY("amoor.w zero, %0, (%1); lw %0, 0(%1)", CBAR_INTR_ENABLE);
  TRY("lr.w t0, (%1); sc.w %0, %0, (%1)", words);
  TRY("lr.w t0, (%1); la t0, 1f; csrw mepc, t0; mret; 1: sc.w %0, %0, (%1)", words);
}

SCENARIO(locks_memory) {
  WRITE_CSR(mtvec, note_trap);
  WRITE_CSR(pmpaddr0, (uintptr_t)&words[1] / 4);
  WRITE_CSR(pmpcfg0, LOCKED_WORD | READ);
  TRY("sw %0, 0(%1); sw %0, 8(%1); lw %0, 4(%1)", words);
  TRY("sb %0, 7(%1)", words);
  TRY("amoadd.w %0, %0, (%1)", &words[1]);
  TRY("lw %0, 2(%1)", words);
  TRY("csrw pmpcfg0, zero; csrr %0, pmpcfg0", 0);
}

SCENARIO(prints_bytes) {
  *(volatile char*)CBAR_CONSOLE = 'a';
  *(volatile short*)CBAR_CONSOLE = 'b';
  *(volatile int*)CBAR_CONSOLE = '\n';
}

SCENARIO(uses_the_clint) {
  WRITE_CSR(mtvec, note_trap);
  TRY("csrr %0, mip", 0);
  write64(CBAR_MTIME, 5ull << 32);
  write64(CBAR_MTIMECMP, 6ull << 32);
  WRITE_CSR(mie, 0x888);
  TRY("rdtimeh %0", 0);
  TRY("wfi; rdtimeh %0", 0);
  cbar_write(CBAR_MSIP, 1);
  cbar_write(CBAR_INTR_TEST, CBAR_INTR_TEST_FAULT);
  TRY("csrr %0, mip", 0);
  WRITE_CSR(mstatus, MSTATUS_MIE);
  cbar_printf("%lu interrupts: %lx %lx %lx\n", traps, causes[0], causes[1], causes[2]);
  traps = 0;
  cbar_write(CBAR_MSIP, 0);
  write64(CBAR_MTIMECMP, UINT64_MAX);
  TRY("csrr %0, mip", 0);
}

volatile uint32_t tohost[2], fromhost[2];

static void ask_host(uint32_t high, uint32_t low) {
  __asm__ volatile("fence" : : : "memory");
  tohost[0] = low;
  tohost[1] = high;
  while (tohost[0] != 0) {
  }
}

SCENARIO(uses_tohost) {
  for (const char* at = "characters\n"; *at; ++at) ask_host(0x01010000, *at);
  volatile uint64_t call[] = {64, 1, (uintptr_t) "a write\n", 8};
  ask_host(0, (uintptr_t)call);
  ask_host(0, (call[0] + fromhost[0]) << 1 | 1);
}

SCENARIO(misuses_tohost) { ask_host(0x0707, 2); }
