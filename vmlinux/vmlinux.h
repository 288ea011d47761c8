/* The kernel types in use. libbpf finds each field's real offset at load time. */
#pragma once

#include <linux/bpf.h>

#include "int_types.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
    unsigned long r15, r14, r13, r12, bp, bx, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, flags,
        sp;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

struct super_block {
    u32 s_dev;
};

struct inode {
    unsigned short i_mode;
    struct super_block *i_sb;
    unsigned long i_ino;
    long long i_size;
    u32 i_generation;
};

struct file {
    struct inode *f_inode;
};

struct vm_area_struct {
    unsigned long vm_start, vm_flags, vm_pgoff;
    struct file *vm_file;
};

struct tty_struct {
    struct {
        struct pid *pgrp;
    } ctrl;
};

typedef struct {
    int counter;
} atomic_t;

struct mm_struct {
    struct file *exe_file;
    unsigned long exec_vm, stack_vm;
    unsigned long start_code;
    unsigned long start_brk, brk, start_stack;
    struct uprobes_state uprobes_state;
};

struct list_head {
    struct list_head *next;
};

struct rlimit {
    unsigned long rlim_cur;
    unsigned long rlim_max;
};

struct signal_struct {
    atomic_t live;
    int nr_threads;
    struct pid *pids[4];
    struct tty_struct *tty;
    unsigned int flags;
    struct rlimit rlim[16];
    struct list_head thread_head;
};

struct sigaction {
    void *sa_handler;
};

struct k_sigaction {
    struct sigaction sa;
};

struct sighand_struct {
    struct k_sigaction action[64];
};

struct sched_entity {
    u64 sum_exec_runtime, nr_migrations;
};

struct sched_info {
    u64 run_delay;
};

struct cpumask {
    unsigned long bits[1];
};

struct thread_struct {
    unsigned long fsbase;
};

struct task_struct {
    unsigned int flags, ptrace;
    unsigned int on_cpu;
    struct sched_entity se;
    const struct cpumask *cpus_ptr;
    struct sched_info sched_info;
    struct mm_struct *mm;
    int pdeath_signal;
    int pid, tgid;
    unsigned long sas_ss_sp, sas_ss_size;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    struct list_head thread_node;
    unsigned long nvcsw, nivcsw;
    u64 start_time;
    char comm[16];
    struct signal_struct *signal;
    struct sighand_struct *sighand;
    struct thread_struct thread;
};

struct bpf_iter__task {
    struct task_struct *task;
};

#pragma clang attribute pop
