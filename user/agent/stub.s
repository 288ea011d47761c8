# What a thread of the target is sent to run. It needs nothing more from bpfprof, and puts back all
# that it changes. The stack holds: whether to load the agent on this very thread, where to go on,
# and the red zone.

	.set RED_ZONE, 128
	.set STATE_SIZE, 4096
	.set STATE_PARTS, 0x800e7	# x87, SSE, AVX, AVX-512 and APX
	.set STATE_HEADER, 512
	.set SAVED_SIZE, 12 * 8
	.set SYS_CLOSE, 3
	.set SYS_SIGPROCMASK, 14
	.set SYS_NANOSLEEP, 35
	.set SYS_FCNTL, 72
	.set SYS_MEMFD_CREATE, 319
	.set SIG_SETMASK, 2
	.set F_GET_SEALS, 1034
	.set CLOEXEC_AND_SEALING, 3
	.set RTLD_NOW, 2
	.set RTLD_NOLOAD, 4
	.set WAIT_MS, 3000

	.pushsection .rodata
	.globl stub_start, stub_functions, stub_end
stub_start:
	pushfq
	cld
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, rbp
	push %\register
	.endr
	mov %rsp, %rbp
	sub $STATE_SIZE, %rsp
	and $-64, %rsp
	lea STATE_HEADER(%rsp), %rdi
	xor %eax, %eax
	mov $8, %ecx
	rep stosq
	mov $STATE_PARTS, %eax
	xor %edx, %edx
	xsave64 (%rsp)
	fninit
	call *.Lerrno_location(%rip)
	mov (%rax), %ebx
	cmpb $0, SAVED_SIZE(%rbp)
	je 1f
	call .Lload
	jmp 2f
1:	call .Lload_on_new_thread
2:	call *.Lerrno_location(%rip)
	mov %ebx, (%rax)
	mov $STATE_PARTS, %eax
	xor %edx, %edx
	xrstor64 (%rsp)
	mov %rbp, %rsp
	.irp register, rbp, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	.endr
	popfq
	lea 8(%rsp), %rsp
	ret $RED_ZONE

# The new thread must take none of the program's signals, but does take libc's own two.
.Lload_on_new_thread:
	movabs $~(3 << 31), %rax
	push %rax
	call .Lswap_signal_mask
	push %rax
	push %rax
	mov %rsp, %rdi
	xor %esi, %esi
	lea .Lload(%rip), %rdx
	call *.Lpthread_create(%rip)
	pop %rdi
	pop %rcx
	test %eax, %eax
	jnz 1f
	call *.Lpthread_detach(%rip)
1:	call .Lswap_signal_mask
	pop %rax
	ret

.Lswap_signal_mask:
	mov $SIG_SETMASK, %edi
	lea 8(%rsp), %rsi
	mov %rsi, %rdx
	mov $8, %r10d
	mov $SYS_SIGPROCMASK, %eax
	syscall
	ret

# An agent that is loaded already is used again.
.Lload:
	push %rbx
	call .Lfind_agent
	jnz 1f
	call .Lreceive_agent
	call .Lfind_agent
	jz 2f
1:	mov %rax, %rdi
	lea .Lentry_name(%rip), %rsi
	call *.Ldlsym(%rip)
	test %rax, %rax
	jz 2f
	call *%rax
2:	pop %rbx
	ret

.Lfind_agent:
	push %rax
	lea .Llibrary_name(%rip), %rdi
	mov $(RTLD_NOW | RTLD_NOLOAD), %esi
	call *.Ldlopen(%rip)
	pop %rcx
	test %rax, %rax
	ret

# Makes a file in memory, which bpfprof finds by its name, fills and seals.
.Lreceive_agent:
	sub $56, %rsp
	lea .Llibrary_name(%rip), %rdi
	mov $CLOEXEC_AND_SEALING, %esi
	mov $SYS_MEMFD_CREATE, %eax
	syscall
	mov %eax, %ebx
	test %eax, %eax
	js 4f
	mov $WAIT_MS, %r8d
1:	dec %r8d
	jz 3f
	movq $0, (%rsp)
	movq $1000000, 8(%rsp)
	mov %rsp, %rdi
	xor %esi, %esi
	mov $SYS_NANOSLEEP, %eax
	syscall
	mov %ebx, %edi
	mov $F_GET_SEALS, %esi
	mov $SYS_FCNTL, %eax
	syscall
	test %eax, %eax
	jz 1b
	js 4f
	lea 48(%rsp), %r8
	movb $0, (%r8)
	mov %ebx, %eax
	mov $10, %ecx
2:	xor %edx, %edx
	div %ecx
	add $'0', %edx
	dec %r8
	mov %dl, (%r8)
	test %eax, %eax
	jnz 2b
	mov $(.Llibrary_name - .Lfolder), %ecx
	sub %rcx, %r8
	mov %r8, %rdi
	lea .Lfolder(%rip), %rsi
	rep movsb
	mov %r8, %rdi
	mov $RTLD_NOW, %esi
	call *.Ldlopen(%rip)
3:	mov %ebx, %edi
	mov $SYS_CLOSE, %eax
	syscall
4:	add $56, %rsp
	ret

.Lfolder:
	.ascii "/proc/thread-self/fd/"
.Llibrary_name:
	.asciz "libbpfprof-agent.so"
.Lentry_name:
	.asciz "bpfprof_agent_start"

# In the order of the names in cave.c.
stub_functions:
.Lerrno_location:
	.quad 0
.Lpthread_create:
	.quad 0
.Lpthread_detach:
	.quad 0
.Ldlopen:
	.quad 0
.Ldlsym:
	.quad 0
stub_end:
	.popsection
