/*
 * Watches the target's descendants, and tells user space of those that may need a tracer. It needs
 * no probe in them: the first use of a file's code is a page fault. User space judges each file
 * once, so a process that runs only known, dull files is never stopped and costs nothing more.
 */
#include "exports.bpf.h"
#include "family_layouts.h"
#include "holding.bpf.h"
#include "x86.bpf.h"

#define MAX_RELATIVES 16384
#define MAX_GENERATIONS 256
#define MAX_PROGRAM_HEADERS 32
#define ELF_MAGIC 0x464c457f
#define PT_DYNAMIC 2
#define VM_EXEC 4
#define VM_MAYSHARE 0x80
#define S_ISUID 04000
#define WUNTRACED 2
#define PIDTYPE_PGID 2

/*
 * A tracer for each fork would be slow for a program that forks only to call exec. After so many
 * such forks in a row, the next ones are given some time to do the same.
 */
#define EXECS_TO_WAIT_AFTER 8
#define TIME_TO_EXEC_NS 20000000

/*
 * Finding a fault's mapping costs microseconds, so reads of data are looked at only just after new
 * code is mapped. A read of a library's header may bring in all its code, which then never faults.
 */
#define READS_AFTER_MAPPING 4

/* Of a process that was forked with probed code, until it calls exec. */
enum fork_state {
    NOT_FORKED,
    FORK_TO_ANNOUNCE,
    FORK_GIVEN_TIME,
    FORK_ANNOUNCED,
};

struct relative {
    u32 pid;
    u32 code_pages; /* at its last fault; 0 before the first */
    u8 reads_to_look_at;
    bool borrows_memory; /* from vfork to exec */
    u8 fork_state;
    bool waits_for_stops;
};

/* By the kernel's own id, which is quick to get. */
TABLE(relatives, int, struct relative, MAX_RELATIVES);
TABLE(marks, u32, u8, MAX_RELATIVES);
TABLE(verdicts, struct file_identity, u8, 16384);

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 262144);
} news SEC(".maps");

const volatile u32 own_pid, own_uid;
const volatile bool may_signal_anyone;

bool has_descendants;
u64 descendants_lost;
u32 execs_in_a_row;
u64 forks_given_time; /* that have neither called exec nor been announced */

ALWAYS_INLINE struct relative *relative_with(int id)
{
    return bpf_map_lookup_elem(&relatives, &id);
}

ALWAYS_INLINE u8 mark_of(u32 pid)
{
    const u8 *mark = bpf_map_lookup_elem(&marks, &pid);

    return mark ? *mark : 0;
}

ALWAYS_INLINE void add_relative(int id, const struct relative *relative)
{
    if (bpf_map_update_elem(&relatives, &id, relative, BPF_ANY))
        __sync_fetch_and_add(&descendants_lost, 1);
}

/* Shells with job control, sudo, su and script take a child's stop for the user's Ctrl-Z. */
static __noinline bool parent_would_mind_a_stop(const struct task_struct *task)
{
    const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
    const struct relative *relative = relative_with(BPF_CORE_READ(parent, tgid));
    const struct pid *group = BPF_CORE_READ(task, signal, pids[PIDTYPE_PGID]);

    return relative && (relative->waits_for_stops ||
                        BPF_CORE_READ(parent, mm, exe_file, f_inode, i_mode) & S_ISUID ||
                        (group == BPF_CORE_READ(task, signal, tty, ctrl.pgrp) &&
                         group != BPF_CORE_READ(parent, signal, pids[PIDTYPE_PGID])));
}

/* The mark comes first, since it is what the guard of holds goes by. */
ALWAYS_INLINE bool hold_if_safe(u32 pid)
{
    const u8 held = MARK_HELD;

    if (!may_hold || parent_would_mind_a_stop(bpf_get_current_task_btf()) ||
        (!may_signal_anyone && (u32)bpf_get_current_uid_gid() != own_uid))
        return false;
    bpf_map_update_elem(&marks, &pid, &held, BPF_NOEXIST);
    return mark_of(pid) && hold_current_process();
}

ALWAYS_INLINE void announce(const struct descendant_news *what, bool hold)
{
    /* Reserved first: a hold that user space never heard of would never end. */
    struct descendant_news *event = bpf_ringbuf_reserve(&news, sizeof(*event), 0);

    if (!event) {
        __sync_fetch_and_add(&descendants_lost, 1);
        return;
    }
    *event = *what;
    event->held = hold && hold_if_safe(what->pid);
    bpf_ringbuf_submit(event, 0);
}

struct code_mapping {
    struct file_identity file;
    u64 file_start; /* where the file would begin, if it were mapped in one piece */
};

ALWAYS_INLINE struct file_identity identity_of_file(const struct file *file)
{
    const struct inode *inode = BPF_CORE_READ(file, f_inode);

    return (struct file_identity){BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_size),
                                  BPF_CORE_READ(inode, i_sb, s_dev),
                                  BPF_CORE_READ(inode, i_generation)};
}

static long note_code_mapping(struct task_struct *task __attribute__((unused)),
                              struct vm_area_struct *area, struct code_mapping *mapping)
{
    const struct file *file = BPF_CORE_READ(area, vm_file);

    if (file && (BPF_CORE_READ(area, vm_flags) & (VM_EXEC | VM_MAYSHARE)) == VM_EXEC)
        *mapping = (struct code_mapping){identity_of_file(file),
                                         BPF_CORE_READ(area, vm_start) -
                                             BPF_CORE_READ(area, vm_pgoff) * PAGE_SIZE};
    return 0;
}

/* Says yes when it can't tell. Some linkers put a library's code a page further than in its file.
 */
__noinline int library_may_hold_runtime(u64 file_start)
{
    const u64 bias = (u32)read_word(file_start) == ELF_MAGIC ? file_start : file_start - PAGE_SIZE;
    const u64 headers = bias + read_word(bias + 32);
    struct {
        u32 type, flags;
        u64 offset, address, rest[4];
    } header;

    if ((u32)read_word(bias) != ELF_MAGIC)
        return true;
    for (u64 i = 0; i < MAX_PROGRAM_HEADERS; i++)
        if (read_target(&header, sizeof(header), headers + i * sizeof(header)) &&
            header.type == PT_DYNAMIC)
            return may_hold_runtime(bias + header.address, bias);
    return true;
}

ALWAYS_INLINE void look_at_code(struct task_struct *task, struct relative *relative,
                                const u64 *fault)
{
    const bool is_first = !relative->code_pages;
    const u32 pid = relative->pid;
    u64 address = fault_address(fault);
    struct code_mapping mapping = {0};

    if (relative->code_pages != task->mm->exec_vm) {
        relative->code_pages = task->mm->exec_vm;
        relative->reads_to_look_at = is_first ? 0 : READS_AFTER_MAPPING;
    }
    if (is_first) {
        /* The program itself. Its loader faults again soon enough. */
        address = task->mm->start_code;
        mapping =
            (struct code_mapping){identity_of_file(BPF_CORE_READ(task, mm, exe_file)), address};
    } else if (fault_is_a_fetch(fault) ||
               (!fault_is_a_write(fault) && relative->reads_to_look_at)) {
        relative->reads_to_look_at -= !fault_is_a_fetch(fault);
        bpf_find_vma(task, address, note_code_mapping, &mapping, 0);
    }
    if (!mapping.file_start)
        return;

    const u8 *verdict = bpf_map_lookup_elem(&verdicts, &mapping.file);

    if (verdict && *verdict == FILE_IS_DULL)
        return;
    announce(&(struct descendant_news){mapping.file, address, pid, DESCENDANT_RUNS_FILE, false},
             verdict || stop_goes_unnoticed(task) || library_may_hold_runtime(mapping.file_start));
}

ALWAYS_INLINE void announce_fork(struct relative *relative, bool hold)
{
    relative->fork_state = FORK_ANNOUNCED;
    announce(&(struct descendant_news){.pid = relative->pid, .reason = DESCENDANT_FORKED}, hold);
}

/* Every page fault on the host comes here, so those of other processes leave at once. */
SEC("tp_btf/page_fault_user")
int page_fault(u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct relative *relative = has_descendants ? relative_with(task->tgid) : 0;

    if (!relative || relative->borrows_memory)
        return 0;
    /* A forked child's first write to its stack is a fault. */
    if (relative->fork_state == FORK_TO_ANNOUNCE) {
        announce_fork(relative, true);
    } else if (relative->fork_state != FORK_GIVEN_TIME) {
        if (mark_of(relative->pid) < MARK_TRACED)
            look_at_code(task, relative, arguments);
    } else if (bpf_ktime_get_ns() - task->start_time > TIME_TO_EXEC_NS) {
        __sync_fetch_and_add(&forks_given_time, -1);
        execs_in_a_row = 0;
        announce_fork(relative, false);
    }
    return 0;
}

SEC("tp_btf/sched_process_fork")
int process_fork(u64 *arguments)
{
    struct task_struct *parent = (struct task_struct *)arguments[0],
                       *child = (struct task_struct *)arguments[1];
    const struct relative *relative = child->pid == child->tgid ? relative_with(parent->tgid) : 0;

    if (!relative)
        return 0;

    struct relative born = {.pid = visible_id(child), .borrows_memory = child->mm == parent->mm};

    if (!born.borrows_memory &&
        (mark_of(relative->pid) == MARK_WORKING || relative->fork_state == FORK_GIVEN_TIME))
        born.fork_state = execs_in_a_row < EXECS_TO_WAIT_AFTER ? FORK_TO_ANNOUNCE : FORK_GIVEN_TIME;
    if (born.fork_state == FORK_GIVEN_TIME)
        __sync_fetch_and_add(&forks_given_time, 1);
    bpf_map_delete_elem(&marks, &born.pid);
    add_relative(child->tgid, &born);
    has_descendants = true;
    return 0;
}

SEC("tp_btf/sched_process_exec")
int process_exec(void *ctx __attribute__((unused)))
{
    struct relative *relative = relative_with(bpf_get_current_task_btf()->tgid);

    if (!relative)
        return 0;
    if (relative->fork_state == FORK_GIVEN_TIME)
        __sync_fetch_and_add(&forks_given_time, -1);
    if (relative->fork_state && execs_in_a_row < EXECS_TO_WAIT_AFTER)
        execs_in_a_row++;
    *relative = (struct relative){.pid = relative->pid};
    return 0;
}

SEC("tp_btf/sched_process_wait")
int process_wait(void *ctx __attribute__((unused)))
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct relative *relative = relative_with(task->tgid);

    if (relative && options_of_wait(task) & WUNTRACED)
        relative->waits_for_stops = true;
    return 0;
}

SEC("tp_btf/sched_process_exit")
int process_exit(void *ctx __attribute__((unused)))
{
    const struct task_struct *task = bpf_get_current_task_btf();
    const int id = task->tgid;
    const struct relative *relative = task->signal->live.counter ? 0 : relative_with(id);

    if (relative) {
        if (relative->fork_state)
            execs_in_a_row = 0;
        bpf_map_delete_elem(&marks, &relative->pid);
        bpf_map_delete_elem(&relatives, &id);
    }
    return 0;
}

/* Positive for a marked process, negative where the search ends, and 0 where it goes on. */
__noinline int ancestry_of(u64 task)
{
    const u32 pid = visible_id(BPF_CORE_READ((struct task_struct *)task, group_leader));

    return !pid || pid == own_pid ? -1 : mark_of(pid) >= MARK_TRACED;
}

/* Begins with the processes that user space has marked. */
SEC("iter/task")
int find_relatives(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;

    if (!task || task->pid != task->tgid || relative_with(task->tgid))
        return 0;

    const struct relative found = {.pid = visible_id(task)};
    const struct task_struct *ancestor = BPF_CORE_READ(task, group_leader);
    int ancestry = 0;

    for (u32 i = 0; i < MAX_GENERATIONS && !ancestry; i++) {
        ancestry = ancestry_of((u64)ancestor);
        ancestor = BPF_CORE_READ(ancestor, real_parent);
    }
    if (ancestry <= 0 || !task->signal->live.counter)
        return 0;
    add_relative(task->tgid, &found);
    if (!mark_of(found.pid)) {
        has_descendants = true;
        announce(&(struct descendant_news){.pid = found.pid, .reason = DESCENDANT_EXISTS}, false);
    }
    return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
