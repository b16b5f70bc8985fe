/* The addresses of Arm's MPS2 board, with only as much memory as a small part has. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)

SECTIONS {
  .text : {
    LONG(stack_end)
    KEEP(*(.vectors))
    *(.text* .rodata*)
    . = ALIGN(4);
    constructors_begin = .;
    KEEP(*(SORT(.init_array*)))
    constructors_end = .;
  } > FLASH

  /* First, so that an overflow is a fault. */
  .stack (NOLOAD) : { stack_begin = .; . += 24K; stack_end = .; } > RAM
  .data : { data_begin = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_source = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
