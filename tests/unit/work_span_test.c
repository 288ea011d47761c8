/* Random programs run in random orders on several workers, against their DAG's longest path. */
#include "tables.h"
#include "unit.h"

#define wall_clock() 0
#define is_paused() false

#include "work_span.h"

#define WORKERS 3
#define MAX_STEPS 6
#define MAX_NESTING 512

enum step_kind {
    WORK,
    SPAWN,
    WAIT_FOR_CHILDREN_STEP,
    OPEN_SCOPE,
    CLOSE_SCOPE,
};

struct task {
    struct step {
        enum step_kind kind;
        u64 ns;
        struct task *child;
    } steps[3 * MAX_STEPS + 3];
    int count, next;
    struct task *parent, *scope; /* the task whose scope it was spawned in */
    int children, in_scope;
    bool has_scope, is_waiting;
};

struct worker {
    struct task_stack stack;
    struct task *open[MAX_NESTING];
    int depth;
};

static u64 tasks_counted, lengths_counted;

static u64 longest_straggler(u64 name, u32 epoch, u32 birth)
{
    fail_msg("every task had told its end");
    return 0;
}

static int count_task(struct task_stack *stack, u32 spawner)
{
    return (int)tasks_counted++;
}

static int count_task_length(struct task_stack *stack, u64 work_ns)
{
    return (int)(lengths_counted += work_ns);
}

ALWAYS_INLINE bool is_still_open(const struct stack_mark *call)
{
    return true;
}

static void add_step(struct task *task, enum step_kind kind, struct task *child)
{
    task->steps[task->count++] = (struct step){kind, random_magnitude(20), child};
}

/* The root has one scope around everything, so that all tasks end within the region. */
static struct task *random_task(GPtrArray *all, int depth)
{
    struct task *task = g_new0(struct task, 1);
    bool in_scope = !depth;

    g_ptr_array_add(all, task);
    if (in_scope)
        add_step(task, OPEN_SCOPE, NULL);
    for (int i = g_random_int_range(1, MAX_STEPS); i > 0; i--) {
        int choice = g_random_int_range(0, 8);

        add_step(task, WORK, NULL);
        if (choice < 5 && depth < 4)
            add_step(task, SPAWN, random_task(all, depth + 1));
        else if (choice == 5)
            add_step(task, WAIT_FOR_CHILDREN_STEP, NULL);
        else if (depth)
            add_step(task, (in_scope = !in_scope) ? OPEN_SCOPE : CLOSE_SCOPE, NULL);
    }
    if (in_scope)
        add_step(task, CLOSE_SCOPE, NULL);
    return task;
}

/* Returns when the task ends at the earliest, and raises that time for the scope around it. */
static u64 earliest_end(const struct task *task, u64 now, u64 *outer_scope, u64 *work)
{
    u64 children = 0, own_scope = 0, *scope = outer_scope;

    for (const struct step *step = task->steps; step < task->steps + task->count; step++) {
        if (step->kind == WORK) {
            now += step->ns;
            *work += step->ns;
        } else if (step->kind == SPAWN) {
            u64 end = earliest_end(step->child, now, scope, work);

            children = MAX(children, end);
        } else if (step->kind == OPEN_SCOPE) {
            scope = &own_scope;
        } else {
            now = MAX(now, step->kind == CLOSE_SCOPE ? own_scope : children);
            scope = step->kind == CLOSE_SCOPE ? outer_scope : scope;
        }
    }
    *outer_scope = MAX(*outer_scope, now);
    return now;
}

static struct task_stack *event(struct worker *worker, const struct task *task, enum wait_for what)
{
    worker->stack.event = (struct task_event){.call = {(u64)worker->depth, 1},
                                              .task = (u64)task,
                                              .wait_for = what,
                                              .opens_region = true,
                                              .inherits_scope = true};
    return &worker->stack;
}

static void begin(struct worker *worker, struct task *task)
{
    worker->open[worker->depth++] = task;
    begin_task(event(worker, task, 0));
}

/* Returns whether the worker could go on. */
static bool take_step(struct worker *worker, GPtrArray *queued)
{
    struct task *task = worker->open[worker->depth - 1];
    const struct step *step = &task->steps[task->next];

    if (task->next == task->count) {
        assert_true(end_task(event(worker, NULL, 0)));
        worker->depth--;
        if (task->parent) {
            task->parent->children--;
            task->scope->in_scope--;
        }
        return true;
    }
    if (step->kind == WORK) {
        advance_clock(&worker->stack, worker->stack.clock_ns + step->ns);
    } else if (step->kind == SPAWN) {
        step->child->parent = task;
        step->child->scope = task->has_scope ? task : task->scope;
        step->child->scope->in_scope++;
        task->children++;
        spawn_task(event(worker, step->child, 0));
        g_ptr_array_add(queued, step->child);
    } else if (step->kind == OPEN_SCOPE) {
        task->has_scope = true;
        open_scope(&worker->stack, 0);
    } else {
        bool for_scope = step->kind == CLOSE_SCOPE;

        if (!task->is_waiting)
            begin_wait(event(worker, NULL, for_scope ? WAIT_FOR_SCOPE : WAIT_FOR_CHILDREN));
        /* Time spent waiting is no work. */
        advance_clock(&worker->stack, worker->stack.clock_ns + 1000);
        if ((task->is_waiting = for_scope ? task->in_scope : task->children))
            return false;
        task->has_scope &= !for_scope;
        end_wait(event(worker, NULL, 0));
    }
    task->next++;
    return true;
}

/* As in OpenMP, a waiting task lets only its descendants run above it, or it might never go on. */
static bool may_run_on(const struct worker *worker, const struct task *task)
{
    while (worker->depth && task && task != worker->open[worker->depth - 1])
        task = task->parent;
    return task;
}

static void run_in_random_order(struct task *root)
{
    static struct worker workers[WORKERS];
    g_autoptr(GPtrArray) queued = g_ptr_array_new();

    for (u32 i = 0; i < WORKERS; i++)
        workers[i].stack.thread = workers[i].stack.tid = i + 1;
    begin(workers, root);
    while (workers->depth) {
        struct worker *worker = &workers[g_random_int_range(0, WORKERS)];

        if ((worker->depth && take_step(worker, queued)) || !queued->len)
            continue;

        guint choice = g_random_int_range(0, (int)queued->len);

        if (may_run_on(worker, queued->pdata[choice]))
            begin(worker, g_ptr_array_steal_index_fast(queued, choice));
    }
}

static void *only_row(struct table *table)
{
    g_autoptr(GList) rows = g_hash_table_get_values(rows_of(table));

    assert_int_equal(g_list_length(rows), 1);
    return rows->data;
}

static void assert_critical_path_adds_up(const struct region *region)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(regions.rows);
    const u64 id = *(const u64 *)g_bytes_get_data(ids->data, NULL);
    u64 length = 0;

    for (const struct node *node = node_at(id, NODE_OF(region->path)); node;
         node = node_at(id, node->previous))
        length += node->end_ns - node->start_ns;
    assert_int_equal(length, region->totals.span_ns);
}

static void work_and_span_do_not_depend_on_the_schedule(void **state)
{
    for (int trial = 0; trial < 400; trial++) {
        g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
        struct task *root = random_task(all, 0);
        u64 work = 0, scope = 0, span = earliest_end(root, 0, &scope, &work);
        const struct region_totals *totals;

        tasks_counted = lengths_counted = nodes_drawn = 0;
        g_hash_table_remove_all(rows_of(&regions));
        g_hash_table_remove_all(rows_of(&region_rows));
        g_hash_table_remove_all(rows_of(&nodes));
        /* Only the first from a site is drawn. */
        if (trial % 2 == 0)
            g_hash_table_remove_all(rows_of(&drawn_sites));
        run_in_random_order(root);
        if (trial % 2 == 0) {
            const struct region *region = only_row(&regions);

            assert_int_equal(region_row(region).gap, GAP_NONE);
            assert_critical_path_adds_up(region);
            totals = &region->totals;
        } else {
            totals = only_row(&region_rows);
            assert_int_equal(g_hash_table_size(regions.rows), 0);
        }
        assert_int_equal(totals->work_ns, work);
        assert_int_equal(totals->span_ns, span);
        assert_int_equal(totals->tasks, all->len);
        assert_int_equal(tasks_counted, all->len);
        assert_int_equal(lengths_counted, work);
        assert_int_equal(g_hash_table_size(rows_of(&groups)) + g_hash_table_size(rows_of(&tickets)),
                         0);
    }
}

RUN_TESTS(TEST(work_and_span_do_not_depend_on_the_schedule))
