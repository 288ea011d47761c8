/* An entry for each slot of each vendor's table. It lays out a struct call, and has it wrapped. */
	.text
	.balign 16
	.globl opencl_entries
	.hidden opencl_entries
	.type opencl_entries, @function
opencl_entries:
	.cfi_startproc
	.set vendor, 0
	.rept 8
	.set slot, 0
	.rept 149
	endbr64
	mov $(vendor << 16 | slot), %eax
	jmp 1f
	.balign 16
	.set slot, slot + 1
	.endr
	.set vendor, vendor + 1
	.endr
1:
	.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	mov %rsp, %rdi
	call wrap_call
	add $56, %rsp
	.cfi_adjust_cfa_offset -56
	ret
	.cfi_endproc
	.size opencl_entries, . - opencl_entries

	.section .note.GNU-stack, "", @progbits
