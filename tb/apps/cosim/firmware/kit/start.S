/* Start-up and the entry of traps. */
        .cfi_sections .debug_frame
        .text

/* A stack, zeroed variables, a trap vector and the constructors; then main, whose result ends the run. */
        .globl  _start
        .type   _start, @function
_start:
        .cfi_startproc
        .cfi_undefined ra
        la      sp, cbar_stack_top
        la      tp, cbar_thread_data
        la      t0, cbar_bss
        la      t1, cbar_bss_end
1:      bgeu    t0, t1, 2f
        sw      zero, 0(t0)
        addi    t0, t0, 4
        j       1b
2:      la      t0, cbar_trap
        csrw    mtvec, t0
        call    __libc_init_array
        li      a0, 0
        la      a1, no_arguments
        call    main
        call    exit
        .cfi_endproc
        .size   _start, . - _start

#define PC_COLUMN 64

/* The frame has what a call may change, and above that mstatus and mepc. To a debugger, mepc is the return address. */
        .equ    FRAME, 80
        .equ    STATUS, 72
        .equ    PC, 76

        .macro  for_temporaries instruction
        .set    at, 0
        .irp    register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
        \instruction \register, at(sp)
        .cfi_offset \register, at - FRAME
        .set    at, at + 4
        .endr
        .endm

        .balign 4
        .globl  cbar_trap
        .type   cbar_trap, @function
cbar_trap:
        .cfi_startproc
        .cfi_signal_frame
        .cfi_return_column PC_COLUMN
        .cfi_undefined PC_COLUMN
        addi    sp, sp, -FRAME
        .cfi_def_cfa_offset FRAME
        for_temporaries sw
        csrr    a0, mcause
        csrr    a1, mepc
        csrr    a2, mtval
        csrr    t0, mstatus
        sw      t0, STATUS(sp)
        sw      a1, PC(sp)
        .cfi_offset PC_COLUMN, PC - FRAME
        call    cbar_handle_trap
        lw      t0, STATUS(sp)
        csrw    mstatus, t0
        csrw    mepc, a0
        for_temporaries lw
        addi    sp, sp, FRAME
        .cfi_def_cfa_offset 0
        mret
        .cfi_endproc
        .size   cbar_trap, . - cbar_trap

        .section .rodata
        .balign 4
no_arguments:
        .word   0
