# The entry point of the instrumented build. It stands in for LLVM's profiling runtime, which needs libc: the counters
# become a shared mapping of one file, so that every process adds to them and nothing has to be written at exit.

    .intel_syntax noprefix
    .globl start_profiling, __llvm_profile_runtime

    .text
start_profiling:
    mov eax, 2                  # open(path, O_RDWR)
    lea rdi, [rip + path]
    mov esi, 2
    syscall
    mov r8, rax
    mov eax, 9                  # mmap(counters, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0)
    lea rdi, [rip + counters_start]
    lea rsi, [rip + counters_end]
    sub rsi, rdi
    mov edx, 3
    mov r10d, 0x11
    xor r9d, r9d
    syscall
    mov eax, 3                  # close(file)
    mov rdi, r8
    syscall
    jmp _start

    .section .rodata
__llvm_profile_runtime:
path:
    .incbin "counters_path"
    .byte 0

    .section .note.GNU-stack, "", @progbits
