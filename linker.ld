/* A static image with no loader, no constructors and no thread-local storage. */
ENTRY(_start)

SECTIONS
{
    . = 0x400000 + SIZEOF_HEADERS;
    /* Tables that few programs read are kept from between those that all do. */
    .rodata.rare : { *libunicode_n*:*(.rodata .rodata.*) *liblzma*:*(.rodata .rodata.*) }
    .rodata : { *(.rodata .rodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { KEEP(*(.eh_frame)) }

    . = ALIGN(4096);
    /* The instruction handlers stay together, for the caches and for scripts/check_binary.py. */
    .handlers : { *(.text.handlers) }
    /* The kernel maps 64 KB around each page that is touched, so the code that every program runs stays together. */
    .text.startup : { INCLUDE startup_code.ld }
    /* Last come the functions, and the parts split from them, that the profile never saw run. */
    .text : { *(.text.hot.*) *(.text._*) *(.text .text.*) }

    . = ALIGN(4096);
    /* These are marked writable, and among the constants they would make all of those so. */
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) *(.got .got.*) }

    /* Without the gap the kernel joins the two mappings, and valgrind then reads no symbols. */
    . = ALIGN(4096) + 4096;
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) *(COMMON) }

    /DISCARD/ : { *(.note.gnu.property) }
}
