/* Start-up: a stack, zeroed variables and a trap vector, then main, whose result ends the run. */
        .text
        .globl  _start
        .type   _start, @function
_start:
        la      sp, cbar_stack_top
        la      t0, cbar_bss
        la      t1, cbar_bss_end
1:      bgeu    t0, t1, 2f
        sw      zero, 0(t0)
        addi    t0, t0, 4
        j       1b
2:      la      t0, cbar_trap
        csrw    mtvec, t0
        call    main
        call    cbar_exit
        .size   _start, . - _start
