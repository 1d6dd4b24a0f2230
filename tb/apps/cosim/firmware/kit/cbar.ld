/* The memory of cbar-cosim's control processor. The stack comes first, so that an overflow is a bus error. */
OUTPUT_ARCH(riscv)
ENTRY(_start)

MEMORY {
  ram (rwx) : ORIGIN = 0x80000000, LENGTH = 16M
  device (rw) : ORIGIN = 0x90000000, LENGTH = 256M
}

PHDRS {
  code PT_LOAD;
  data PT_LOAD;
}

PROVIDE(cbar_stack_bytes = 256K);
cbar_device_memory = ORIGIN(device);
cbar_device_memory_end = ORIGIN(device) + LENGTH(device);

SECTIONS {
  .stack (NOLOAD) : { . += cbar_stack_bytes; cbar_stack_top = .; } > ram :NONE
  .text : ALIGN(4K) { *(.text .text.*) } > ram :code
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > ram

  /* Data has pages of its own, because a store to a page with code makes the processor translate it again. */
  .data : ALIGN(4K) { *(.data .data.* .sdata .sdata.*) } > ram :data
  .bss : ALIGN(4) { cbar_bss = .; *(.sbss .sbss.* .bss .bss.* COMMON) . = ALIGN(4); cbar_bss_end = .; } > ram :data
  /DISCARD/ : { *(.eh_frame) }
}
