// The memory functions that compiled code calls. Most inputs are short, so each size range is two overlapping
// accesses with no loop. None reads outside its arguments.

.section .text.string, "ax", @progbits

.macro function name
    .globl \name
    .type \name, @function
\name:
.endm

// Every load of a short copy comes before its first store, so one routine serves overlapping ranges too.
.p2align 6
function memcpy
function memmove
    .cfi_startproc
    mov rax, rdi
    cmp rdx, 16
    ja .Lcopy_over_16
    cmp edx, 8
    jb .Lcopy_under_8
    mov rcx, [rsi]
    mov rsi, [rsi + rdx - 8]
    mov [rdi], rcx
    mov [rdi + rdx - 8], rsi
    ret
.Lcopy_under_8:
    cmp edx, 4
    jb .Lcopy_under_4
    mov ecx, [rsi]
    mov esi, [rsi + rdx - 4]
    mov [rdi], ecx
    mov [rdi + rdx - 4], esi
    ret
.Lcopy_under_4:
    test edx, edx
    jz .Lcopy_done
    mov r8d, edx
    shr r8d, 1
    movzx ecx, byte ptr [rsi]
    movzx r9d, byte ptr [rsi + r8]
    movzx esi, byte ptr [rsi + rdx - 1]
    mov [rdi], cl
    mov [rdi + r8], r9b
    mov [rdi + rdx - 1], sil
.Lcopy_done:
    ret
.Lcopy_over_16:
    movups xmm0, [rsi]
    movups xmm7, [rsi + rdx - 16]
    cmp rdx, 32
    jbe .Lcopy_store_32
    movups xmm1, [rsi + 16]
    movups xmm6, [rsi + rdx - 32]
    cmp rdx, 64
    jbe .Lcopy_store_64
    movups xmm2, [rsi + 32]
    movups xmm3, [rsi + 48]
    movups xmm4, [rsi + rdx - 64]
    movups xmm5, [rsi + rdx - 48]
    cmp rdx, 128
    ja .Lcopy_middle
.Lcopy_store_128:
    movups [rdi + 32], xmm2
    movups [rdi + 48], xmm3
    movups [rdi + rdx - 64], xmm4
    movups [rdi + rdx - 48], xmm5
.Lcopy_store_64:
    movups [rdi + 16], xmm1
    movups [rdi + rdx - 32], xmm6
.Lcopy_store_32:
    movups [rdi], xmm0
    movups [rdi + rdx - 16], xmm7
    ret

.macro copy_64_at_rcx
    movups xmm8, [rsi + rcx]
    movups xmm9, [rsi + rcx + 16]
    movups xmm10, [rsi + rcx + 32]
    movups xmm11, [rsi + rcx + 48]
    movaps [rdi + rcx], xmm8
    movaps [rdi + rcx + 16], xmm9
    movaps [rdi + rcx + 32], xmm10
    movaps [rdi + rcx + 48], xmm11
.endm

// Both ends are in registers. The loops copy what lies between them with aligned stores.
.Lcopy_middle:
    mov rcx, rdi
    sub rcx, rsi
    cmp rcx, rdx
    jb .Lcopy_backward
    cmp rdx, 2048
    jb .Lcopy_forward
    neg rcx
    cmp rcx, rdx
    jb .Lcopy_forward           // `rep movsb` crawls when the ranges overlap
    mov rcx, rdx
    rep movsb
    ret
.Lcopy_forward:
    lea rcx, [rdi + 64]
    and rcx, -16
    sub rcx, rdi
    lea r8, [rdx - 64]
    .p2align 4
.Lcopy_forward_loop:
    copy_64_at_rcx
    add rcx, 64
    cmp rcx, r8
    jb .Lcopy_forward_loop
    jmp .Lcopy_store_128
.Lcopy_backward:
    lea rcx, [rdi + rdx - 49]
    and rcx, -16
    sub rcx, rdi
    .p2align 4
.Lcopy_backward_loop:
    sub rcx, 64
    copy_64_at_rcx
    cmp rcx, 64
    ja .Lcopy_backward_loop
    jmp .Lcopy_store_128
    .cfi_endproc
    .size memcpy, . - memcpy
    .size memmove, . - memmove

.p2align 6
function memset
    .cfi_startproc
    movzx esi, sil
    movabs rax, 0x0101010101010101
    imul rsi, rax
    mov rax, rdi
    cmp rdx, 16
    ja .Lset_over_16
    cmp edx, 8
    jb .Lset_under_8
    mov [rdi], rsi
    mov [rdi + rdx - 8], rsi
    ret
.Lset_under_8:
    cmp edx, 4
    jb .Lset_under_4
    mov [rdi], esi
    mov [rdi + rdx - 4], esi
    ret
.Lset_under_4:
    test edx, edx
    jz .Lset_done
    mov [rdi], sil
    mov [rdi + rdx - 1], sil
    shr edx, 1
    mov [rdi + rdx], sil
.Lset_done:
    ret
.Lset_over_16:
    movq xmm0, rsi
    punpcklqdq xmm0, xmm0
    movups [rdi], xmm0
    movups [rdi + rdx - 16], xmm0
    cmp rdx, 32
    jbe .Lset_done
    cmp rdx, 1024
    jae .Lset_long
    lea rcx, [rdi + rdx - 32]
    movups [rcx], xmm0
.Lset_loop:
    movups [rdi], xmm0
    movups [rdi + 16], xmm0
    add rdi, 32
    cmp rdi, rcx
    jb .Lset_loop
    ret
.Lset_long:
    xchg rax, rsi
    mov rcx, rdx
    rep stosb
    mov rax, rsi
    ret
    .cfi_endproc
    .size memset, . - memset

.p2align 6
function memcmp
function bcmp
    .cfi_startproc
    cmp rdx, 16
    ja .Lcompare_over_16
    cmp edx, 8
    jb .Lcompare_under_8
    mov rax, [rdi]
    mov rcx, [rsi]
    cmp rax, rcx
    cmove rax, [rdi + rdx - 8]
    cmove rcx, [rsi + rdx - 8]
.Lcompare_words:
    bswap rax
    bswap rcx
    cmp rax, rcx
    seta al
    movzx eax, al
    sbb eax, 0
    ret
.Lcompare_under_8:
    cmp edx, 4
    jb .Lcompare_under_4
    mov eax, [rdi]
    mov ecx, [rsi]
    cmp eax, ecx
    cmove eax, [rdi + rdx - 4]
    cmove ecx, [rsi + rdx - 4]
    jmp .Lcompare_words
.Lcompare_under_4:
    xor eax, eax
    test edx, edx
    jz .Lcompare_done
    mov r8d, edx
    shr r8d, 1
    movzx eax, byte ptr [rdi]
    movzx ecx, byte ptr [rsi]
    shl eax, 8
    shl ecx, 8
    mov al, [rdi + r8]
    mov cl, [rsi + r8]
    shl eax, 8
    shl ecx, 8
    mov al, [rdi + rdx - 1]
    mov cl, [rsi + rdx - 1]
    sub eax, ecx
.Lcompare_done:
    ret

// Leaves a bit set in eax for each equal byte.
.macro compare_16_at_rcx
    movdqu xmm0, [rdi + rcx]
    movdqu xmm1, [rsi + rcx]
    pcmpeqb xmm0, xmm1
    pmovmskb eax, xmm0
.endm

.Lcompare_over_16:
    xor ecx, ecx
    sub rdx, 16
    cmp rdx, 64
    jb .Lcompare_loop
    lea r8, [rdx - 64]
    .p2align 4
.Lcompare_wide_loop:
    movdqu xmm0, [rdi + rcx]
    movdqu xmm1, [rsi + rcx]
    pcmpeqb xmm0, xmm1
    .irp offset, 16, 32, 48
    movdqu xmm1, [rdi + rcx + \offset]
    movdqu xmm2, [rsi + rcx + \offset]
    pcmpeqb xmm1, xmm2
    pand xmm0, xmm1
    .endr
    pmovmskb eax, xmm0
    cmp eax, 0xffff
    jne .Lcompare_loop
    add rcx, 64
    cmp rcx, r8
    jbe .Lcompare_wide_loop
.Lcompare_loop:
    compare_16_at_rcx
    xor eax, 0xffff
    jnz .Lcompare_differs
    add rcx, 16
    cmp rcx, rdx
    jb .Lcompare_loop
    mov rcx, rdx
    compare_16_at_rcx
    xor eax, 0xffff
    jnz .Lcompare_differs
    ret
.Lcompare_differs:
    bsf eax, eax
    add rcx, rax
    movzx eax, byte ptr [rdi + rcx]
    movzx ecx, byte ptr [rsi + rcx]
    sub eax, ecx
    ret
    .cfi_endproc
    .size memcmp, . - memcmp
    .size bcmp, . - bcmp

function strlen
    .cfi_startproc
    mov rax, -1
.Llength_loop:
    inc rax
    cmp byte ptr [rdi + rax], 0
    jne .Llength_loop
    ret
    .cfi_endproc
    .size strlen, . - strlen
