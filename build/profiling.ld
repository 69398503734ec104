/* Gives the counters of the instrumented build whole pages, which profiling.s replaces. */
SECTIONS
{
    __llvm_prf_cnts : ALIGN(4096) { counters_start = .; *(__llvm_prf_cnts) . = ALIGN(4096); counters_end = .; }
} INSERT BEFORE .data;
