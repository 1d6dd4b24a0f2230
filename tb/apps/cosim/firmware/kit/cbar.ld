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
  thread PT_TLS;
}

PROVIDE(cbar_stack_bytes = 256K);
cbar_device_memory = ORIGIN(device);
cbar_device_memory_end = ORIGIN(device) + LENGTH(device);

SECTIONS {
  .stack (NOLOAD) : { . += cbar_stack_bytes; cbar_stack_top = .; } > ram :NONE
  .text : ALIGN(4K) { *(.text .text.*) } > ram :code
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > ram
  .preinit_array : { PROVIDE(__preinit_array_start = .); KEEP(*(.preinit_array)) PROVIDE(__preinit_array_end = .); } > ram
  .init_array : {
    PROVIDE(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    PROVIDE(__init_array_end = .);
  } > ram
  .fini_array : {
    PROVIDE(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
    PROVIDE(__fini_array_end = .);
  } > ram

  /* Data has pages of its own, because a store to a page with code makes the processor translate it again. */
  .data : ALIGN(4K) { *(.data .data.* .sdata .sdata.*) } > ram :data

  /* The one thread uses its variables, such as errno, where they are loaded. The linker leaves no room for .tbss. */
  .tdata : ALIGN(64) { *(.tdata .tdata.*) } > ram :data :thread
  .tbss : { *(.tbss .tbss.* .tcommon) } > ram :data :thread
  cbar_thread_data = SIZEOF(.tdata) > 0 ? ADDR(.tdata) : ADDR(.tbss);
  .bss ALIGN(ADDR(.tbss), 4) : {
    cbar_bss = .;
    . += SIZEOF(.tbss);
    *(.sbss .sbss.* .bss .bss.* COMMON)
    . = ALIGN(16);
    cbar_bss_end = .;
  } > ram :data

  PROVIDE(__heap_start = cbar_bss_end);
  PROVIDE(__heap_end = ORIGIN(ram) + LENGTH(ram));
  /DISCARD/ : { *(.eh_frame) }
}
