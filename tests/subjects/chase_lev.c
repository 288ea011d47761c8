/* A small work-stealing scheduler on Chase and Lev's deque, which counts what it does. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "units.h"

#define CAPACITY 1024
#define NAMED __attribute__((noinline))

struct task {
    void (*function)(struct task *);
    atomic_int *siblings;
    int n, spawner;
    long long span;
};

static struct deque {
    atomic_long top, bottom;
    struct task *_Atomic tasks[CAPACITY];
    int owner;
    long attempts, swaps;
    long long looking_ns;
} deques[WORKERS];

static __thread struct deque *own;
static __thread unsigned seed;
static atomic_bool is_running;
static pthread_barrier_t gate;

NAMED void push(struct deque *deque, struct task *task)
{
    long bottom = deque->bottom;

    ++*task->siblings;
    deque->tasks[bottom % CAPACITY] = task;
    deque->bottom = bottom + 1;
}

static struct task *pop(void)
{
    long bottom = --own->bottom, top = own->top;
    struct task *task = top <= bottom ? own->tasks[bottom % CAPACITY] : NULL;

    if (top < bottom)
        return task;
    if (top == bottom && !atomic_compare_exchange_strong(&own->top, &top, top + 1))
        task = NULL;
    own->bottom = bottom + 1;
    return task;
}

enum outcome {
    CONTENDED = -2,
    EMPTY,
    STOLEN,
};

NAMED enum outcome steal(struct deque *victim, struct task **task)
{
    long top = victim->top;

    own->attempts++;
    if (top >= victim->bottom)
        return EMPTY;
    *task = victim->tasks[top % CAPACITY];
    own->swaps++;
    return atomic_compare_exchange_strong(&victim->top, &top, top + 1) ? STOLEN : CONTENDED;
}

/* This compiles to a jump, so the task returns straight to the caller. */
NAMED void run(struct task *task)
{
    task->function(task);
}

static void work_while(bool (*goes_on)(const void *), const void *context)
{
    long long since_ns = 0;

    while (goes_on(context)) {
        struct deque *victim = &deques[rand_r(&seed) % worker_count()];
        struct task *task = pop();

        if (!task && victim == own)
            continue;
        since_ns = since_ns ?: cpu_ns();
        if (!task && steal(victim, &task) != STOLEN) {
            sched_yield();
            continue;
        }
        own->looking_ns += cpu_ns() - since_ns;
        since_ns = 0;
        run(task);
    }
    own->looking_ns += since_ns ? cpu_ns() - since_ns : 0;
}

static bool is_not_zero(const void *count)
{
    return *(const atomic_int *)count;
}

NAMED void join(atomic_int *children)
{
    work_while(is_not_zero, children);
}

static void fibonacci(struct task *task)
{
    atomic_int children = 0;
    struct task first = {fibonacci, &children, task->n - 1, gettid()};
    struct task second = {fibonacci, &children, task->n - 2, gettid()};

    note_task(task->spawner);
    task->span = work(1);
    if (task->n >= 2) {
        push(own, &first);
        push(own, &second);
        join(&children);
        task->span += longer(first.span, second.span) + work(1);
    }
    --*task->siblings;
}

static bool round_goes_on(const void *nothing)
{
    return is_running;
}

static void become_worker(struct deque *deque)
{
    own = deque;
    seed = own->owner = gettid();
    pin_once();
}

static void *serve(void *deque)
{
    become_worker(deque);
    for (;;) {
        pthread_barrier_wait(&gate);
        work_while(round_goes_on, NULL);
        pthread_barrier_wait(&gate);
    }
}

static long long one_round(void)
{
    static atomic_int unfinished;
    static struct task root;

    root = (struct task){fibonacci, &unfinished, 11, gettid()};
    is_running = true;
    pthread_barrier_wait(&gate);
    push(own, &root);
    join(&unfinished);
    /* The others go on looking for a while. */
    usleep(100000);
    is_running = false;
    pthread_barrier_wait(&gate);
    return root.span;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&gate, NULL, worker_count());
    for (int i = 1; i < worker_count(); i++)
        pthread_create(&thread, NULL, serve, &deques[i]);
    become_worker(deques);
    run_rounds(one_round);
    for (const struct deque *deque = deques; deque < deques + worker_count(); deque++)
        printf("worker %d %ld %ld %lld\n", deque->owner, deque->attempts, deque->swaps,
               deque->looking_ns);
    return 0;
}
