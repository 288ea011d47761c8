/* The least that a handler can do and still show that it ran. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define COOKIES 6

char LICENSE[] SEC("license") = "GPL";

/* By cookie. */
__u64 hits[COOKIES];

static __always_inline int count(void *ctx)
{
    const __u64 cookie = bpf_get_attach_cookie(ctx);

    if (cookie < COOKIES)
        hits[cookie]++;
    return 0;
}

SEC("uprobe")
int one_end(void *ctx)
{
    return count(ctx);
}

SEC("uprobe")
int both_ends(void *ctx)
{
    return count(ctx);
}
